// Package merge folds the tuned logic into the earlier logic and builds the library from the result.
package merge

import (
	"context"
	"os"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/pipeline"
)

// Stage is the merge stage.
type Stage struct{}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "merge" }

// Check refuses a --base that holds no logic, before any time goes into tuning.
func (Stage) Check(_ context.Context, run *pipeline.Run) error {
	_, _, err := base(run)
	return err
}

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Machine()
	if driver, err := registry.Find(run.Settings.Backend); err == nil {
		builder := backend.ThisBuilder(driver)
		f.Value("gemmtune's version", builder.Version)
		f.Value("gemmtune's sources for the library", builder.Sources)
	}
	f.Files(run.Work.Tuning(), run.Work.Withdrawn())
	if tuning, err := fileio.ReadJSON[backend.Tuning](run.Work.Tuning()); err == nil {
		for _, name := range tuning.Logic {
			f.Files(run.Work.Path(name))
		}
	}
	dir, paths, err := base(run)
	f.Fail(err)
	for _, path := range paths {
		f.File("the base's "+layout.Work(dir).Rel(path), path)
	}
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	tuning, err := backend.ReadServed(run.Work, run.Backend)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	dir, _, err := base(run)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	driver, err := registry.Find(run.Settings.Backend)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	files, err := run.Backend.Build(ctx, backend.BuildRequest{Tuning: tuning, Base: dir})
	if err != nil {
		return pipeline.Outputs{}, err
	}
	return pipeline.Outputs{Files: append(files, run.Work.Manifest())}, backend.WriteManifest(run.Work, driver, backend.Emulating(run.Backend), files)
}

// base finds the logic that --base names: a folder of it, or another work folder.
func base(run *pipeline.Run) (dir string, paths []string, err error) {
	dir = run.Settings.Base
	if dir == "" {
		return "", nil, nil
	}
	if _, err := os.Stat(layout.Work(dir).State()); err == nil {
		dir = layout.Work(dir).Merged()
	}
	if paths, err = logic.Find(dir); err != nil || len(paths) == 0 {
		return "", nil, fault.Input("--base: there is no logic in %s; name a finished work folder, or its library/merge", dir)
	}
	return dir, paths, nil
}
