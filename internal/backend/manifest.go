package backend

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile/catalog"
)

const manifestFormat = 1

// Manifest says what kind of library a folder holds.
type Manifest struct {
	Format int `json:"format"`
	// Backend is the name of the one that built it.
	Backend string `json:"backend"`
}

// WriteManifest marks a work folder's library as built by a back end.
func WriteManifest(work layout.Work, backend string) error {
	return fileio.WriteJSON(work.Manifest(), Manifest{Format: manifestFormat, Backend: backend})
}

// ReadManifest reads the manifest of a work folder's library. Where the folder has no library, Backend is "".
func ReadManifest(work layout.Work) (Manifest, error) {
	m, err := fileio.ReadJSON[Manifest](work.Manifest())
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Manifest{Backend: backendOfOldLibrary(work)}, nil
	case err != nil:
		return m, fault.Input("%w; run the pipeline again, which writes it anew", err)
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
