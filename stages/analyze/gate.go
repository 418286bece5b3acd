package analyze

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gate"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/pipeline"
)

// gatesOnItself reports whether the gate compares the run with the last one in its own folder.
func gatesOnItself(run *pipeline.Run) bool {
	threshold, errThreshold := os.Stat(run.Settings.Threshold)
	work, errWork := os.Stat(run.Work.Path())
	return run.Settings.Gate.Margin > 0 && errThreshold == nil && errWork == nil && os.SameFile(threshold, work)
}

// Prepare sets the last run's library aside for the gate, before merge replaces it. A copy that an interrupted run
// made stays, since the folder's own library may be the new one by now.
func (Stage) Prepare(run *pipeline.Run) error {
	baseline := run.Work.Baseline()
	if !gatesOnItself(run) {
		return os.RemoveAll(baseline.Path())
	}
	if kept, err := compare.Load(baseline.Path()); err == nil {
		run.Earlier = kept
		return nil
	}
	if err := os.RemoveAll(baseline.Path()); err != nil {
		return err
	}
	if err := os.CopyFS(baseline.Library(), os.DirFS(run.Work.Library())); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := fileio.WriteJSON(baseline.Verdict(), backend.ReadVerdict(run.Work)); err != nil {
		return err
	}
	summary, err := os.ReadFile(summaryPath(run.Work))
	if err != nil {
		return err
	}
	return fileio.Write(summaryPath(baseline), summary) // It comes last, and so marks the copy as whole.
}

func summaryPath(work layout.Work) string { return filepath.Join(work.Analysis(), report.SummaryFile) }

// Conclude times the earlier run's library against the new one, where there is a gate.
func (Stage) Conclude(ctx context.Context, run *pipeline.Run) error {
	if run.Settings.Gate.Margin == 0 {
		return nil
	}
	summary, err := report.ReadSummary(summaryPath(run.Work))
	if err != nil {
		return err
	}
	t := gate.Timing{
		Old: gate.Side{Report: run.Earlier, Work: layout.Work(run.Settings.Threshold)}, New: gate.Side{Report: summary, Work: run.Work},
		Margin: run.Settings.Gate.Margin, Log: run.Log, Open: func() (backend.Backend, error) { return run.Backend, nil },
	}
	if gatesOnItself(run) {
		t.Old.Work = run.Work.Baseline()
	}
	if run.Earlier.Changes, err = t.Changes(ctx); err != nil {
		return err
	}
	return os.RemoveAll(run.Work.Baseline().Path())
}
