// Package analyze turns validate's samples and the log's call counts into the reports.
package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/fileio"
	"gemmtune/internal/report"
	"gemmtune/pipeline"
)

// Stage is the analyze stage.
type Stage struct{}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "analyze" }

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Files(run.Work.Problems(), run.Work.Tuning(), run.Work.ReferenceTimings(), run.Work.TunedTimings())
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	problems, errProblems := fileio.ReadJSON[backend.Problems](run.Work.Problems())
	tuning, errTuning := fileio.ReadJSON[backend.Tuning](run.Work.Tuning())
	reference, errReference := fileio.ReadJSON[backend.Timings](run.Work.ReferenceTimings())
	tuned, errTuned := fileio.ReadJSON[backend.Timings](run.Work.TunedTimings())
	if err := errors.Join(errProblems, errTuning, errReference, errTuned); err != nil {
		return pipeline.Outputs{}, err
	}
	r := report.Run{
		Backend: run.Settings.Backend, Device: tuned.Machine.Device, Reference: reference.Machine.Reference,
		Rows: rows(outcomes(problems, tuning), reference, tuned), Notes: problems.Notes,
	}
	for _, fact := range tuned.Machine.Facts {
		r.Facts = append(r.Facts, report.Fact(fact))
	}
	r.Facts = append(r.Facts, report.Fact{Name: "initialization", Value: cmp.Or(tuned.Initialization, defaultData)})
	r.Between, r.Notes = rows(tuning.Samples(), reference, tuned), append(r.Notes, unserved(tuning)...)
	if tuning.Budget > 0 {
		r.Facts = append(r.Facts, report.Fact{Name: "budget", Value: tuning.Budget.String()})
	}
	files, err := r.Write(run.Work.Analysis())
	out := pipeline.Outputs{Files: files}
	if b, ok := run.Backend.(backend.Concluder); ok && err == nil {
		files, out.Unfinished = b.Conclude(ctx, r.Rows)
		out.Files = append(out.Files, files...)
	}
	return out, err
}

// Present prints the before/after table, and where the reports and the library are.
func (Stage) Present(run *pipeline.Run, out io.Writer) error {
	dir := run.Work.Analysis()
	r, err := report.ReadSummary(filepath.Join(dir, report.SummaryFile))
	if err != nil {
		return err
	}
	if err := r.WriteTable(out); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nReports: %s (%s, %s, %s, %s)\nLibrary: %s\nUse it:  %s\n", dir,
		report.PageFile, report.WorkbookFile, report.CSVFile, report.SummaryFile, run.Work.Library(), run.Backend.Usage())
	return err
}
