package pipeline

import (
	"os"
	"path/filepath"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
)

// LastSettings are the log and the settings of a work folder's last run. They lack what is for one invocation alone:
// Until, Redo, DryRun, Verbose and the gate.
func LastSettings(workDir string) (Settings, error) {
	abs, err := filepath.Abs(workDir)
	if err != nil {
		return Settings{}, err
	}
	work := layout.Work(abs)
	f, err := readFolder(work)
	if err != nil {
		return Settings{}, err
	}
	if f.Format == 0 {
		// auto may have stopped after its recording.
		if !exists(work.RecordedLog()) {
			return Settings{}, notAWorkFolder(workDir)
		}
		f.Settings.LogPath = work.RecordedLog()
	}
	f.Settings.WorkDir = abs
	return f.Settings, nil
}

func notAWorkFolder(dir string) error {
	return fault.Input("%s is not a work folder; make one with `gemmtune run %s LOG_PATH`", dir, shell.Path(dir))
}

// followMove updates the settings' paths in a folder that was moved or copied.
func (f *folder) followMove(work layout.Work) {
	s, oldDir := &f.Settings, f.Dir
	// The first release did not note the folder's place, but auto's log gives it away.
	if oldDir == "" && filepath.Base(s.LogPath) == filepath.Base(work.RecordedLog()) && exists(work.RecordedLog()) {
		oldDir = filepath.Dir(s.LogPath)
	}
	if oldDir == "" || oldDir == work.Path() {
		return
	}
	for _, path := range []*string{&s.LogPath, &s.Base, &s.Cache, &s.Reference} {
		relative, err := filepath.Rel(oldDir, *path)
		if err != nil {
			continue // It is empty, or a library's bare name.
		}
		// A file outside the folder may have moved along with it.
		moved := work.Path(relative)
		if filepath.IsLocal(relative) || !exists(*path) && exists(moved) {
			*path = moved
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
