package backend

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// quickCheckBytes is the largest library that is read whole at each start of a program. Tensile's can have gigabytes.
const quickCheckBytes = 256 << 20

// Checksum tells a whole file from a damaged one, here and in sha256sum.
type Checksum struct {
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// ChecksumOf reads a file's content to its end.
func ChecksumOf(content io.Reader) (Checksum, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return Checksum{Bytes: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

// FileChecksum is ChecksumOf for a path.
func FileChecksum(path string) (Checksum, error) {
	file, err := os.Open(path)
	if err != nil {
		return Checksum{}, err
	}
	defer file.Close()
	return ChecksumOf(file)
}

// Checksums are those of a folder's files, by their paths in it.
type Checksums map[string]Checksum

// Check names the first file of a folder that is not as it was written.
func (c Checksums) Check(dir string) error { return c.check(dir, true) }

// CheckQuickly is Check, but compares only the sizes where the files are very large.
func (c Checksums) CheckQuickly(dir string) error {
	var total int64
	for _, sum := range c {
		total += sum.Bytes
	}
	return c.check(dir, total <= quickCheckBytes)
}

func (c Checksums) check(dir string, content bool) error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s is missing", name)
		case err != nil:
			return err
		case info.Size() != c[name].Bytes:
			return fmt.Errorf("%s has %d bytes, not %d", name, info.Size(), c[name].Bytes)
		case !content:
			continue
		}
		if sum, err := FileChecksum(path); err != nil {
			return err
		} else if sum != c[name] {
			return fmt.Errorf("%s was altered", name)
		}
	}
	return nil
}
