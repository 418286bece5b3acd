package fileio

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gemmtune/internal/base/fault"
)

// Limit is the most that is read of a user's file.
type Limit struct {
	Bytes int64
	// Kind names such a file, as in "a catalog". Remedy says what to do with a larger one.
	Kind, Remedy string
}

func (l Limit) exceeded(path string) error {
	return fault.Input("%s: larger than the limit of %d MiB for %s; %s", path, l.Bytes>>20, l.Kind, l.Remedy)
}

// ReadBytes reads a user's file as it is.
func ReadBytes(path string, limit Limit) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > limit.Bytes {
		return nil, limit.exceeded(path)
	}
	return read(path, limit, func(raw io.Reader) io.Reader { return raw })
}

// ReadText reads a user's file through DecodeText. The limit applies to the result.
func ReadText(path string, limit Limit) ([]byte, error) { return read(path, limit, DecodeText) }

// DecodeText drops a byte order mark, and turns UTF-16 that has one into UTF-8.
func DecodeText(raw io.Reader) io.Reader {
	return transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
}

func read(path string, limit Limit, decode func(io.Reader) io.Reader) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(decode(f), limit.Bytes+1))
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	if int64(len(data)) > limit.Bytes {
		return nil, limit.exceeded(path)
	}
	return data, nil
}
