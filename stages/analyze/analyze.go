// Package analyze turns validate's samples and the log's call counts into the reports.
package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/internal/report/tried"
	"gemmtune/pipeline"
)

// Stage is the analyze stage.
type Stage struct{}

// afterReport is a back end with work to do once the reports are written. It returns the files that it wrote, even
// with an error.
type afterReport interface {
	AfterReport(context.Context, []report.Row) ([]string, error)
}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "analyze" }

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Value("--tags", run.Settings.Tags)
	f.Value("the doubts about the reference", strings.Join(run.Backend.Machine().Doubts, " "))
	f.Files(run.Work.Problems(), run.Work.Tuning(), run.Work.Withdrawn(), run.Work.ReferenceTimings(), run.Work.TunedTimings(), run.Work.Tried())
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	problems, errProblems := fileio.ReadJSON[backend.Problems](run.Work.Problems())
	tuning, errTuning := backend.ReadServed(run.Work, run.Backend)
	reference, errReference := fileio.ReadJSON[backend.Timings](run.Work.ReferenceTimings())
	tuned, errTuned := fileio.ReadJSON[backend.Timings](run.Work.TunedTimings())
	if err := errors.Join(errProblems, errTuning, errReference, errTuned); err != nil {
		return pipeline.Outputs{}, err
	}
	r := heading(run.Settings, tuned.Machine, tuned.Initialization)
	r.Rows = rows(outcomes(problems, tuning), reference, tuned)
	if e, ok := run.Backend.(backend.Emulator); ok {
		r.EmulateF32 = e.Emulating()
		for i, row := range r.Rows {
			r.Rows[i].SuitsEmulation = e.GainsFromEmulation(row.Problem)
		}
	}
	r.Between = rows(tuning.Samples(), reference, tuned)
	r.Notes = slices.Concat(problems.Notes, unserved(tuning))
	if doubt := tuned.Doubt(); doubt != "" {
		r.Doubts = append(r.Doubts, fmt.Sprintf("The timings are in doubt: %s. Tune with fewer --threads, or on an idle machine run `%s`.",
			doubt, run.Work.RunCommand("--redo=validate")))
	}
	r.Doubts = append(r.Doubts, run.Backend.Machine().Doubts...)
	if o := problems.Origin; o.WallSeconds > 0 {
		r.Recording = &report.Recording{Command: o.Program, WallSeconds: o.WallSeconds, GEMMShare: o.GEMMShare()}
	}
	r.Program = tried.Read(run.Work)
	r.Bandwidth = tuned.Bandwidth
	if tuning.Budget > 0 {
		r.Facts = append(r.Facts, report.Fact{Name: "budget", Value: tuning.Budget.String()})
	}
	files, err := r.Write(run.Work.Analysis())
	out := pipeline.Outputs{Files: files}
	if b, ok := run.Backend.(afterReport); ok && err == nil {
		files, out.Unfinished = b.AfterReport(ctx, r.Rows)
		out.Files = append(out.Files, files...)
	}
	return out, err
}

// heading is what the reports say of a run besides its problems.
func heading(s pipeline.Settings, m backend.Machine, initialization string) report.Run {
	r := report.Run{Backend: s.Backend, Device: m.Device, Reference: m.Reference}
	r.Tags, _ = report.ParseTags(s.Tags) // The settings have been checked.
	for _, fact := range m.Facts {
		r.Facts = append(r.Facts, report.Fact(fact))
	}
	if m.Timing != "" {
		r.Facts = append(r.Facts, report.Fact{Name: report.TimingFact, Value: m.Timing})
	}
	r.Facts = append(r.Facts, report.Fact{Name: "initialization", Value: cmp.Or(initialization, defaultData)})
	return r
}

// CheckSettings refuses --tags that the reports cannot hold.
func (Stage) CheckSettings(s pipeline.Settings) error {
	_, err := report.ParseTags(s.Tags)
	return err
}

// Check reads the run that --threshold names while it is still there, since it may be this folder's last one.
func (Stage) Check(_ context.Context, run *pipeline.Run) (err error) {
	s := run.Settings
	if s.Threshold == "" {
		return nil
	}
	if run.Earlier, err = compare.Load(s.Threshold); err != nil {
		return fmt.Errorf("--threshold: %w", err)
	}
	return compare.Alike(run.Earlier, heading(s, run.Backend.Machine(), s.Initialization), s.Gate.Raw)
}

// Present prints the before/after table, where the reports and the library are, and what became of an earlier run's
// problems.
func (Stage) Present(run *pipeline.Run, out io.Writer) error {
	dir := run.Work.Analysis()
	r, err := report.ReadSummary(filepath.Join(dir, report.SummaryFile))
	if err != nil {
		return err
	}
	if err := writeTable(run, r, out); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nReports: %s (%s, %s, %s, %s)\nLibrary: %s\nUse it:  %s\n", dir,
		report.PageFile, report.WorkbookFile, report.CSVFile, report.SummaryFile, run.Work.Library(), run.Backend.Usage())
	if err != nil {
		return err
	} else if run.Settings.Threshold != "" {
		fmt.Fprintf(out, "\nCompared with %s:\n", run.Settings.Threshold)
	}
	return compare.Show(run.Earlier, r, run.Settings.Gate, out)
}

func writeTable(run *pipeline.Run, r report.Run, out io.Writer) error {
	if run.Settings.Verbose {
		return r.WriteTable(out)
	}
	// Provision has warned of the log's notes.
	problems, err := fileio.ReadJSON[backend.Problems](run.Work.Problems())
	if err != nil {
		return err
	}
	r.Notes = slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return slices.Contains(problems.Notes, note) })
	return r.WriteBrief(out)
}
