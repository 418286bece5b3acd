package workload

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"gemmtune/internal/base/fileio"
)

// compression is a format that is known by its first bytes, so that a file's name does not matter.
type compression struct {
	magic, extension string
	open             func(io.Reader) (io.Reader, error)
}

// maxZstdWindow is the most that the zstd program itself takes without being asked.
const maxZstdWindow = 128 << 20

var compressions = []compression{
	{"\x1f\x8b", ".gz", func(in io.Reader) (io.Reader, error) { return gzip.NewReader(in) }},
	{"\xfd7zXZ\x00", ".xz", func(in io.Reader) (io.Reader, error) { return xz.NewReader(in) }},
	{"\x28\xb5\x2f\xfd", ".zst", openZstd},
	{"\x50\x2a\x4d\x18", ".zstd", openZstd}, // pzstd starts with a frame that is skipped
	{"BZh", ".bz2", func(in io.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil }},
}

// openZstd decodes on the caller's goroutine, so there is nothing to close.
func openZstd(in io.Reader) (io.Reader, error) {
	return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

func startsWith(raw *bufio.Reader, magic string) bool {
	start, _ := raw.Peek(len(magic)) // a lasting error comes back with the first read
	return bytes.Equal(start, []byte(magic))
}

// decoded undoes compression and UTF-16.
func decoded(raw *bufio.Reader) (io.Reader, error) {
	for _, c := range compressions {
		if startsWith(raw, c.magic) {
			in, err := c.open(raw)
			if err != nil {
				return nil, err
			}
			return fileio.DecodeText(in), nil
		}
	}
	return fileio.DecodeText(raw), nil
}
