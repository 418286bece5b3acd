package logic

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
)

// folder is a tree of files that an operation reads.
type folder struct {
	root    string
	entries []entry
}

// entry is a file in a folder.
type entry struct {
	// name is the path below the root.
	name, path string
	// header is nil in a file that is not logic.
	header *Header
	// notLogic says why a YAML file has no header.
	notLogic error
}

func (e entry) isLogic() bool { return e.header != nil }

func (e entry) notExperimental() bool { return !strings.Contains("/"+e.name, "/experimental/") }

// isYAML leaves out hidden files, such as the ._ companions that macOS adds to archives.
func isYAML(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return (ext == ".yaml" || ext == ".yml") && !strings.HasPrefix(filepath.Base(name), ".")
}

// Find lists the YAML files in a tree, in order of name. A file is a tree of one.
func Find(root string) ([]string, error) {
	f, err := listFolder(root)
	var paths []string
	for _, e := range f.entries {
		if isYAML(e.name) {
			paths = append(paths, e.path)
		}
	}
	return paths, err
}

// readFolder lists a tree and reads the header of each logic file in it.
func readFolder(ctx context.Context, root string) (folder, error) {
	f, err := listFolder(root)
	if err != nil {
		return f, err
	}
	for i := range f.entries {
		if err := ctx.Err(); err != nil {
			return f, err
		}
		e := &f.entries[i]
		if !isYAML(e.name) && e.path != root {
			continue
		}
		h, err := ReadHeader(e.path)
		switch {
		case errors.Is(err, ErrNotLogic):
			e.notLogic = err
		case err != nil:
			return f, err
		default:
			e.header = &h
		}
	}
	return f, nil
}

func listFolder(root string) (folder, error) {
	f := folder{root: root}
	if err := f.add(root, "", nil); err != nil {
		return f, fault.Input("%w; check the path", err)
	}
	return f, nil
}

// add follows links, but not one that leads back to a folder above it.
func (f *folder) add(path, name string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		f.entries = append(f.entries, entry{name: cmp.Or(name, filepath.Base(path)), path: path})
		return nil
	case !info.IsDir() || slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil
	}
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, child := range children {
		if child.Name() == ".git" || strings.HasPrefix(child.Name(), stagingPrefix) {
			continue
		}
		if err := f.add(filepath.Join(path, child.Name()), filepath.Join(name, child.Name()), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}
