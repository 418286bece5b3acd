package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

// formatVersion is that of the work folder. A release that raises it must still open the older ones.
const formatVersion = 1

// folder is what a work folder knows about itself.
type folder struct {
	Format int `json:"format"`
	// Dir is where the folder was in the last run.
	Dir string `json:"dir,omitempty"`
	// Settings are those of the last run, with the back end settled. status judges by them, and a run without a log uses them.
	Settings Settings `json:"settings"`
	// Redoing is where a --redo began that has not ended, so that the same command goes on instead of starting over.
	Redoing string `json:"redoing,omitempty"`
}

func folderPath(work layout.Work) string { return filepath.Join(work.State(), "folder.json") }

func lockPath(work layout.Work) string { return filepath.Join(work.State(), "lock") }

// readFolder gives the zero value for a folder that no run has used.
func readFolder(work layout.Work) (folder, error) {
	if info, err := os.Stat(work.Path()); err == nil && !info.IsDir() {
		return folder{}, fault.Input("%s is a file; the work folder comes first, then the log", work)
	}
	f, err := fileio.ReadJSON[folder](folderPath(work))
	switch {
	case f.Format > formatVersion:
		return f, fault.Input("%s has format version %d, and this release reads up to %d; upgrade gemmtune or use another folder",
			work, f.Format, formatVersion)
	case errors.Is(err, fs.ErrNotExist):
		return folder{}, nil
	case err != nil:
		return f, fmt.Errorf("%w; delete that file and run again, which loses no result", err)
	}
	f.followMove(work)
	return f, nil
}

func (f folder) save(work layout.Work) error {
	f.Format, f.Dir = formatVersion, work.Path()
	return fileio.WriteJSON(folderPath(work), f)
}

// lock keeps other runs out of the folder. The kernel lets go when the process dies, however it dies.
func lock(work layout.Work) (*flock.Flock, error) {
	if err := os.MkdirAll(work.State(), 0o777); err != nil {
		return nil, fmt.Errorf("cannot use the work folder: %w", err)
	}
	l := flock.New(lockPath(work))
	locked, err := l.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the work folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is locked by another gemmtune run; wait for it, or use another folder", work)
	}
	return l, nil
}
