package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Limits on one file. Tensile's tree nests about 30 deep.
const (
	MaxBytes = 256 << 20
	MaxDepth = 64
)

var errNoMap = errors.New("not a MessagePack map")

// checkShape makes sure that data is one whole map within the limits. The decoder trusts the lengths that a
// file states and recurses without bound, so it must see nothing else.
func checkShape(data []byte) error {
	if len(data) == 0 || !isMap(data[0]) {
		return errNoMap
	}
	in := bytes.NewReader(data)
	err := skipValue(msgpack.NewDecoder(in), in, 1)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is cut short after %d bytes", len(data))
	case err != nil:
		return fmt.Errorf("at byte %d: %w", len(data)-in.Len(), err)
	case in.Len() > 0:
		return fmt.Errorf("%d stray bytes follow the catalog", in.Len())
	}
	return nil
}

func isMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func skipValue(d *msgpack.Decoder, in *bytes.Reader, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	code, err := d.PeekCode()
	if err != nil {
		return err
	}
	var members int
	switch {
	case isMap(code):
		members, err = d.DecodeMapLen()
		members *= 2
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		members, err = d.DecodeArrayLen()
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		length, err := d.DecodeBytesLen()
		if err != nil || length > in.Len() {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		_, err = in.Seek(int64(length), io.SeekCurrent)
		return err
	case msgpcode.IsExt(code):
		return errors.New("an extension value, which no catalog has")
	default:
		return d.Skip()
	}
	for ; err == nil && members > 0; members-- {
		// An empty member takes one byte in the file, but a whole struct in memory.
		if next, err := d.PeekCode(); err == nil && !isMap(code) && (next == msgpcode.Nil || next == msgpcode.FixedMapLow) {
			return errors.New("a list has an empty member")
		}
		err = skipValue(d, in, depth+1)
	}
	return err
}
