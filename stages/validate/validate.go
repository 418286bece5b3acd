// Package validate checks the built library's results, and times it against the reference afresh.
//
// It keeps the raw samples. Drawing conclusions from them is left to the analyze stage.
package validate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/fault"
	"gemmtune/internal/fileio"
	"gemmtune/pipeline"
)

// Stage is the validate stage.
type Stage struct{}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "validate" }

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Machine()
	f.Value("--initialization", run.Settings.Initialization)
	f.Files(run.Work.Tuning())
	f.Folder(run.Work.Library())
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	tuning, err := fileio.ReadJSON[backend.Tuning](run.Work.Tuning())
	if err != nil {
		return pipeline.Outputs{}, err
	}
	outcomes := slices.DeleteFunc(slices.Concat(tuning.Outcomes, tuning.Samples()), func(o backend.Outcome) bool { return o.Status == backend.Skipped })
	reference := backend.Timings{Machine: run.Backend.Machine(), Initialization: run.Settings.Initialization}
	tuned := reference
	var wrong []string
	err = run.Backend.Validate(ctx, outcomes, func(t backend.Timing) {
		reference.Problems = append(reference.Problems, backend.Samples{Problem: t.Problem, Seconds: t.Reference})
		tuned.Problems = append(tuned.Problems, backend.Samples{Problem: t.Problem, Seconds: t.Tuned, Check: t.Check})
		if t.Wrong != "" {
			wrong = append(wrong, t.Problem.String()+": "+t.Wrong)
		}
		run.Log.Stepf("validate: %d/%d %s: %s", len(tuned.Problems), len(outcomes), t.Problem, cmp.Or(t.Wrong, t.Invalid, "right"))
	})
	if err != nil {
		return pipeline.Outputs{}, err
	}
	if doubt := tuned.Doubt(); doubt != "" {
		run.Log.Warnf("%s", doubt)
	}
	if b, ok := run.Backend.(backend.Roofer); ok {
		// Only the roofline needs it, so a machine that has no memory to spare does without.
		if tuned.Bandwidth, err = b.Bandwidth(ctx); ctx.Err() != nil {
			return pipeline.Outputs{}, ctx.Err()
		} else if err != nil {
			tuned.Bandwidth = 0
			run.Log.Warnf("the memory's bandwidth is unknown: %v", err)
		}
	}
	out := pipeline.Outputs{Files: []string{run.Work.ReferenceTimings(), run.Work.TunedTimings()}}
	if len(wrong) > 0 {
		out.Unfinished = fault.Gate("the library gave wrong results, so do not use it; tune again with --redo=tune:\n  %s",
			strings.Join(wrong, "\n  "))
	}
	return out, errors.Join(fileio.WriteJSON(out.Files[0], reference), fileio.WriteJSON(out.Files[1], tuned))
}
