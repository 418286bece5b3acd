package backend

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/version"
	"gemmtune/internal/format/tensile/catalog"
)

const manifestFormat = 1

// Manifest says what kind of library a work folder holds. Earlier releases wrote only its first two fields, or no file.
type Manifest struct {
	// Format is 0 where there is no file.
	Format int `json:"format"`
	// Backend is the name of the one that built it.
	Backend string    `json:"backend"`
	BuiltBy Builder   `json:"built_by,omitzero"`
	Files   Checksums `json:"files,omitempty"`
	// EmulateF32 says that the flag of that name was in effect.
	EmulateF32 bool `json:"emulate_f32,omitempty"`
}

// Builder is the gemmtune that built a library.
type Builder struct {
	Version string `json:"version"`
	// Architecture is as Go names it.
	Architecture string `json:"architecture"`
	// Sources is the digest of a SourceDigester.
	Sources string `json:"sources,omitempty"`
}

// ThisBuilder describes the running gemmtune, for a back end's libraries.
func ThisBuilder(d Driver) Builder {
	b := Builder{Version: version.String(), Architecture: runtime.GOARCH}
	if digester, ok := d.(SourceDigester); ok {
		b.Sources = digester.SourceDigest()
	}
	return b
}

// WriteManifest marks a work folder's library as built by a back end. Of the written files, it lists the library's.
func WriteManifest(work layout.Work, d Driver, emulating bool, written []string) (err error) {
	m := Manifest{Format: manifestFormat, Backend: d.Name(), BuiltBy: ThisBuilder(d), Files: Checksums{}, EmulateF32: emulating}
	for _, path := range written {
		if filepath.Dir(path) != work.Library() || path == work.Manifest() {
			continue
		}
		if m.Files[filepath.Base(path)], err = FileChecksum(path); err != nil {
			return err
		}
	}
	return fileio.WriteJSON(work.Manifest(), m)
}

// CheckIntact refuses a work folder's library that is not as merge left it.
func (m Manifest) CheckIntact(work layout.Work) error {
	err := m.Files.CheckQuickly(work.Library())
	if m.Files == nil {
		err = checkOldLibrary(work)
	}
	return Damaged(work, err)
}

// Damaged is the refusal of a work folder's library for a cause, or nil for none.
func Damaged(work layout.Work, cause error) error {
	if cause == nil {
		return nil
	}
	return fault.Input("the library of %s is damaged: %w; `%s` builds it again from the stored results", work, cause, work.RunCommand())
}

// checkOldLibrary is for the releases that kept a library's digest only in the record of the merge stage.
func checkOldLibrary(work layout.Work) error {
	type mergeRecord struct {
		Outputs map[string]string `json:"outputs"`
	}
	record, _ := fileio.ReadJSON[mergeRecord](filepath.Join(work.State(), "merge.json"))
	files, _ := layout.Files(work.Library())
	for _, path := range files {
		written := record.Outputs[work.Rel(path)]
		if written == "" || filepath.Base(path) != layout.SharedLibrary && !catalog.IsMain(path) {
			continue
		}
		if digest, _ := fileio.Digest(path); digest != written {
			return fmt.Errorf("%s was altered", filepath.Base(path))
		}
	}
	return nil
}

// HasUnsafeThreads reports whether the library is the first release's for the CPU.
func (m Manifest) HasUnsafeThreads() bool { return m.Format == 0 && m.Backend == "cpu" }

// ReadManifest reads the manifest of a work folder's library. Where the folder has no library, Backend is "".
func ReadManifest(work layout.Work) (Manifest, error) {
	m, err := fileio.ReadJSON[Manifest](work.Manifest())
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Manifest{Backend: backendOfOldLibrary(work)}, nil
	case err != nil:
		return m, fault.Input("%w; `%s` writes it anew", err, work.RunCommand())
	case m.Format > manifestFormat:
		return m, fault.Input("%s has format version %d, and this release reads up to %d; upgrade gemmtune", work.Manifest(), m.Format, manifestFormat)
	}
	return m, nil
}

// backendOfOldLibrary is the migration for libraries of the releases that wrote no manifest. Those had three back
// ends, each with its own set of files, so this list is closed.
func backendOfOldLibrary(work layout.Work) string {
	files, _ := layout.Files(work.Library())
	shared := slices.Contains(files, filepath.Join(work.Library(), layout.SharedLibrary))
	header := slices.Contains(files, filepath.Join(work.Library(), "gemmtune.h"))
	switch {
	case shared && header:
		return "cpu"
	case shared:
		return "cuda"
	case !header && slices.ContainsFunc(files, catalog.IsMain):
		return "rocm"
	}
	return ""
}
