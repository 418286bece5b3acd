package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/command/bundle"
)

// earlierFiles lists those of the bundle that a folder holds. It refuses a folder that holds something else.
func earlierFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0:
		return nil, nil
	case err != nil:
		return nil, fault.Input("cannot write the bundle: %w; name a new folder with -o", err)
	}
	if earlier, err := bundle.Read(dir); err == nil {
		return slices.Collect(maps.Keys(earlier.Files)), nil
	}
	// The manifest is damaged, but the script shows that the folder is ours.
	if script, _ := os.ReadFile(filepath.Join(dir, bundle.ScriptFile)); bytes.HasPrefix(script, []byte(scriptMark)) {
		return []string{layout.SharedLibrary}, nil
	}
	return nil, fault.Input("%s is neither empty nor a bundle; name a new folder with -o", dir)
}

// write replaces each file by a rename, so programs that are running keep the library that they have. The manifest goes
// first: an export that is cut short leaves a bundle that is known to be damaged, and that the next export replaces.
func (d *draft) write(ctx context.Context, earlier []string) (err error) {
	for name, content := range d.made {
		if d.Files[name], err = backend.ChecksumOf(bytes.NewReader(content)); err != nil {
			return err
		}
	}
	if err := d.removeUnlisted(earlier); err != nil {
		return err
	}
	if err := fileio.WriteJSON(d.Path(bundle.ManifestFile), d.Manifest); err != nil {
		return err
	}
	for name, content := range d.made {
		if err := fileio.Write(d.Path(name), content); err != nil {
			return err
		}
	}
	for name, from := range d.copied {
		if err := errors.Join(ctx.Err(), copyFile(from, d.Path(name), d.Files[name])); err != nil {
			return err
		}
	}
	script, err := renderScript(d.Bundle)
	if err != nil {
		return err
	}
	return fileio.Write(d.Path(bundle.ScriptFile), script)
}

// removeUnlisted deletes those of an earlier bundle's files that this one lacks. A vendor would load them too.
func (d *draft) removeUnlisted(earlier []string) error {
	for _, name := range earlier {
		if _, listed := d.Files[name]; listed {
			continue
		}
		if err := os.Remove(d.Path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if folder := filepath.Dir(name); folder != "." {
			_ = os.Remove(d.Path(folder)) // It goes with its last file.
		}
	}
	return nil
}

func copyFile(from, to string, want backend.Checksum) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // It only removes what a failure left.
	if sum, err := backend.ChecksumOf(io.TeeReader(source, pending)); err != nil {
		return err
	} else if sum != want {
		return fmt.Errorf("%s changed while it was exported; let the run in its work folder end, and export again", from)
	}
	return pending.CloseAtomicallyReplace()
}
