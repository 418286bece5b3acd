package logic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

const stagingPrefix = ".gemmtune-staging-"

// Output says what an operation on folders left in its output folder.
type Output struct {
	// Paths are all the files of the result, in order of name.
	Paths []string
	// Changed are those that are not copies of the file of that name in the input.
	Changed  []string
	Warnings []string
}

// staging collects the files of a result aside, so that nothing shows in the output folder before all are there.
type staging struct {
	// dir is the output folder as the user named it, and resolved the same without links.
	dir, resolved string
	// base gives the files that nothing replaces. inPlace says that it is the output folder.
	base    folder
	inPlace bool
	inputs  []string
	temp    string
	// staged maps a name below dir to its file in temp.
	staged map[string]string
}

func newStaging(dir string, base folder, others ...folder) (*staging, error) {
	if dir == "" {
		return nil, fault.Input("the name of the output folder is empty; name a folder")
	}
	resolved, existing, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(existing); err != nil || !info.IsDir() {
		return nil, fault.Input("cannot write to %s: %s is not a folder; choose another output folder", dir, existing)
	}
	s := &staging{dir: dir, resolved: resolved, base: base, staged: map[string]string{}}
	for i, in := range append([]folder{base}, others...) {
		if in.root == "" {
			continue
		}
		root, _, err := resolve(in.root)
		if err != nil {
			return nil, err
		}
		if i == 0 && root == resolved {
			s.inPlace = true
			continue
		}
		if within(root, resolved) {
			return nil, fault.Input("the output folder %s is in the input %s, where it would be read as input next time; choose a folder outside it", dir, in.root)
		}
		s.inputs = append(s.inputs, root)
	}
	if s.temp, err = os.MkdirTemp(existing, stagingPrefix); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	return s, nil
}

// resolve returns an absolute path without links, and its longest prefix that exists.
func resolve(path string) (resolved, existing string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	existing, err = filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		resolved, existing, err = resolve(filepath.Dir(path))
		return filepath.Join(resolved, filepath.Base(path)), existing, err
	}
	if err != nil {
		return "", "", fault.Input("cannot use %s: %w; choose another path", path, err)
	}
	return existing, existing, nil
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func (s *staging) discard() { _ = os.RemoveAll(s.temp) }

// stage returns the temporary path for a file of the result. It has no extension, so that Tensile never reads
// the leftovers of a killed run as logic.
func (s *staging) stage(name string) string {
	s.staged[name] = filepath.Join(s.temp, strconv.Itoa(len(s.staged)))
	return s.staged[name]
}

func (s *staging) putIfChanged(name string, f *File) (bool, error) {
	data, err := f.Bytes()
	if err != nil || !f.differs(data) {
		return false, err
	}
	return true, fileio.Write(s.stage(name), data)
}

// commit adds the base's other files and moves everything in. A new folder appears by one rename.
func (s *staging) commit(ctx context.Context) (Output, error) {
	var out Output
	for _, name := range slices.Sorted(maps.Keys(s.staged)) {
		out.Changed = append(out.Changed, filepath.Join(s.dir, name))
	}
	out.Paths = slices.Clone(out.Changed)
	for _, e := range s.base.entries {
		if err := ctx.Err(); err != nil {
			return Output{}, err
		}
		if e.notLogic != nil {
			out.Warnings = append(out.Warnings, e.path+" is not logic; it was copied as it is")
		}
		if _, replaced := s.staged[e.name]; replaced {
			continue
		}
		out.Paths = append(out.Paths, filepath.Join(s.dir, e.name))
		if !s.inPlace {
			if err := copyFile(e.path, s.stage(e.name)); err != nil {
				return Output{}, err
			}
		}
	}
	slices.Sort(out.Paths)
	if err := s.moveIn(); err != nil {
		return Output{}, err
	}
	present, _ := Find(s.dir) // Only a warning depends on it.
	for _, path := range present {
		if _, ours := slices.BinarySearch(out.Paths, path); !ours {
			out.Warnings = append(out.Warnings, path+" was there before and is no part of the result; delete it before building from "+s.dir)
		}
	}
	return out, nil
}

func (s *staging) moveIn() error {
	for name := range s.staged {
		if err := s.checkTarget(name); err != nil {
			return err
		}
	}
	into := s.resolved
	if _, err := os.Stat(into); err != nil {
		into = filepath.Join(s.temp, "tree")
	}
	for name := range s.staged {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(into, name)), 0o777); err != nil {
			return err
		}
	}
	for name, path := range s.staged {
		if err := os.Rename(path, filepath.Join(into, name)); err != nil {
			return err
		}
	}
	if into == s.resolved {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.resolved), 0o777); err != nil {
		return err
	}
	return os.Rename(into, s.resolved)
}

// checkTarget finds, before anything moves, what would stop a rename or let it overwrite an input.
func (s *staging) checkTarget(name string) error {
	parent, existing, err := resolve(filepath.Dir(filepath.Join(s.resolved, name)))
	if err != nil {
		return err
	}
	target := filepath.Join(parent, filepath.Base(name))
	if slices.ContainsFunc(s.inputs, func(root string) bool { return within(root, target) }) {
		return fault.Input("%s would be written into an input; choose another output folder", target)
	}
	if info, err := os.Stat(existing); err != nil || !info.IsDir() {
		return fault.Input("%s is a file, but the result has a folder of that name; move it away", existing)
	}
	if info, err := os.Lstat(target); err == nil && info.IsDir() {
		return fault.Input("%s is a folder, but the result has a file of that name; move it away", target)
	}
	return nil
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return fault.Input("%w", err)
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
