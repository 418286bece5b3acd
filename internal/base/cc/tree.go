package cc

import (
	"bytes"
	"embed"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"gemmtune/internal/base/fileio"
)

// Tree is a flat set of source files that may include each other.
type Tree struct {
	files  map[string][]byte
	digest string

	mu       sync.Mutex
	unpacked map[string]bool
}

// Embedded gathers every file of an embedded file system, by its base name.
func Embedded(fsys embed.FS) *Tree {
	files := map[string][]byte{}
	// An embed.FS is part of the program, and cannot fail to be read.
	_ = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, _ error) error {
		if !d.IsDir() {
			files[path.Base(name)], _ = fsys.ReadFile(name)
		}
		return nil
	})
	return NewTree(files)
}

// NewTree holds the given files.
func NewTree(files map[string][]byte) *Tree {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, name, string(files[name]))
	}
	return &Tree{files: files, digest: fileio.Key(parts...), unpacked: map[string]bool{}}
}

// With is a tree with the files of both. Those of other win.
func (t *Tree) With(other *Tree) *Tree {
	files := maps.Clone(t.files)
	maps.Copy(files, other.files)
	return NewTree(files)
}

// File is the content of one file.
func (t *Tree) File(name string) []byte { return t.files[name] }

// unpack puts the files where a compiler can read them.
func (t *Tree) unpack(cache string) (string, error) {
	dir := filepath.Join(cache, "src-"+t.digest)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unpacked[dir] {
		return dir, nil
	}
	for name, content := range t.files {
		if old, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(old, content) {
			if err := fileio.Write(filepath.Join(dir, name), content); err != nil {
				return "", err
			}
		}
	}
	t.unpacked[dir] = true
	return dir, nil
}
