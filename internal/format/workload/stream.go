package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"gemmtune/internal/base/fault"
)

// MaxLine is the length past which only the end of a line is read.
const MaxLine = 1 << 20

// ending is what is known about the end of a text.
type ending int

const (
	whole       ending = iota // a line break follows
	endOfFile                 // nothing follows: it may be cut
	interrupted               // another call follows on the same line
	broken                    // the compressed stream stops here
)

// line is a line of a log without its line break. The text lies in the read buffer: clone what is kept.
type line struct {
	text   string
	number int
	end    ending
}

// zipMagic starts an archive or a workbook, which is not reported as a log without calls.
const zipMagic = "PK\x03\x04"

func readFile(ctx context.Context, path string, t *tally, m *memo) error {
	f, err := os.Open(path)
	if err != nil {
		return fault.Input("cannot read the log: %w", err)
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })() // ends a read that waits on a pipe

	r := newReader(path, t, m)
	err = r.decode(ctx, bufio.NewReaderSize(f, 64<<10))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.refusal != nil:
		return r.refusal
	case errors.Is(err, io.ErrUnexpectedEOF):
		t.note("%s: the compressed data is cut off; the lines before the cut were read", path)
	case errors.Is(err, gzip.ErrHeader):
		t.note("%s: what follows the gzip data is not gzip and was not read", path)
	case errors.Is(err, zstd.ErrWindowSizeExceeded):
		return fault.Input("%s: its zstd window is past the limit of %d MiB; unpack it with `zstd -d --long=31`", path, maxZstdWindow>>20)
	case err != nil:
		return fault.Input("cannot read %s: %w; copy or record the log again", path, err)
	}
	return nil
}

func (r *reader) decode(ctx context.Context, raw *bufio.Reader) error {
	if startsWith(raw, zipMagic) {
		r.tally.note("%s: a zip file is not read; unpack it, and save a workbook as CSV", r.file)
		return nil
	}
	text, err := decoded(raw)
	if err != nil {
		return err
	}
	return r.scan(ctx, text)
}

// scan feeds the reader line by line.
func (r *reader) scan(ctx context.Context, text io.Reader) error {
	in := bufio.NewReaderSize(text, 64<<10)
	defer r.finish()
	var long []byte
	for number := 1; r.refusal == nil && ctx.Err() == nil; {
		data, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, data...)
			if len(long) > MaxLine {
				long = r.shorten(long, number)
			}
			continue
		}
		if len(long) > 0 {
			data = append(long, data...)
			long = long[:0]
		}
		switch {
		case err == nil:
			// A copy of every line would keep the garbage collector busy.
			r.split(line{unsafe.String(&data[0], len(data)-1), number, whole})
			number++
			continue
		case errors.Is(err, io.EOF):
			r.split(line{string(data), number, endOfFile})
			return nil
		}
		r.split(line{string(data), number, broken})
		return err
	}
	return nil
}

// shorten gives up the start of a long line. The end stays: a call may follow output that has no line break.
func (r *reader) shorten(long []byte, number int) []byte {
	keep := len(long) - maxRecord
	if i := bytes.LastIndexByte(long, '\r'); i >= MaxLine/2 {
		keep = i + 1
		r.split(line{string(long[:i]), number, whole})
	} else if locate(string(long[:keep])).format != nil {
		r.skip(number, fmt.Sprintf("the line is longer than the limit of %d MiB; put each call on its own line", MaxLine>>20), "")
	}
	return append(long[:0], long[keep:]...)
}

// split ends a line at each carriage return, as in CRLF files and after progress bars.
func (r *reader) split(l line) {
	for rest, more := l.text, true; more && rest != ""; {
		part := l
		part.text, rest, more = strings.Cut(rest, "\r")
		if more {
			part.end = whole
		}
		part.text = stripMarkup(part.text)
		r.gather(part)
	}
}

// stripMarkup drops colour codes, and the byte order mark that joining files leaves at the start of a line. Text that
// was copied from a page has no-break spaces.
func stripMarkup(text string) string {
	before, rest, coloured := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\u00a0", " "), "\x1b[")
	if !coloured {
		return before
	}
	var out strings.Builder
	out.Grow(len(text))
	out.WriteString(before)
	for coloured {
		last := strings.IndexFunc(rest, func(c rune) bool { return c >= '@' })
		before, rest, coloured = strings.Cut(rest[last+1:], "\x1b[")
		out.WriteString(before)
	}
	return out.String()
}
