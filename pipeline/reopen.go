package pipeline

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
)

// Reopen opens a work folder's back end with the settings of its last run, and runs no stage. The caller closes it.
func Reopen(ctx context.Context, workDir string, stderr io.Writer) (*Run, error) {
	dir, err := filepath.Abs(workDir)
	if err != nil {
		return nil, err
	}
	f, err := readFolder(layout.Work(dir))
	if err != nil {
		return nil, err
	} else if f.Format == 0 {
		return nil, fmt.Errorf("%s has no settings of a last run", workDir)
	}
	f.Settings.WorkDir = dir
	return open(ctx, f.Settings, f.Settings.BackendOptions(progress.New(stderr)))
}
