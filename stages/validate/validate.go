// Package validate checks the built library's results, and times it against the reference afresh. A winner that proves
// slower leaves the library.
//
// It keeps the raw samples. The figures are left to the analyze stage.
package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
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
	f.Files(run.Work.Tuning(), run.Work.Withdrawn())
	f.Folder(run.Work.Library())
}

// Discard gives withdrawn winners another chance.
func (Stage) Discard(run *pipeline.Run) error { return os.RemoveAll(run.Work.Withdrawn()) }

// validation is one run of the stage.
type validation struct {
	*pipeline.Run
	// timings has the latest of each problem.
	timings map[gemm.Problem]backend.Timing
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	v := validation{run, map[gemm.Problem]backend.Timing{}}
	outcomes, err := v.outcomes()
	if err != nil {
		return pipeline.Outputs{}, err
	}
	if err := v.time(ctx, outcomes); err != nil {
		return pipeline.Outputs{}, err
	}
	withdrawn, err := v.findLosers(ctx, outcomes)
	if err != nil {
		return pipeline.Outputs{}, err
	} else if len(withdrawn) == 0 {
		return v.finish(ctx)
	}
	for _, w := range withdrawn {
		run.Log.Printf("validate: %s leaves the library: %s", w.Problem, w.Reason)
	}
	if err := backend.Withdraw(run.Work, withdrawn); err != nil {
		return pipeline.Outputs{}, err
	}
	return pipeline.Outputs{Rerun: "merge", Continue: v.finish}, v.forgetWithdrawn(outcomes)
}

// forgetWithdrawn drops the timings of the problems that were tuned before, and that the reference now serves.
func (v validation) forgetWithdrawn(before []backend.Outcome) error {
	after, err := v.outcomes()
	stillTuned := map[gemm.Problem]bool{}
	for _, o := range after {
		stillTuned[o.Problem] = o.Status == gemm.Tuned
	}
	for _, o := range before {
		// A wrong result must stay on record.
		if o.Status == gemm.Tuned && !stillTuned[o.Problem] && v.timings[o.Problem].Wrong == "" {
			delete(v.timings, o.Problem)
		}
	}
	return err
}

// outcomes are the problems to time.
func (v validation) outcomes() ([]backend.Outcome, error) {
	tuning, err := backend.ReadTuning(v.Work)
	all := slices.Concat(tuning.Outcomes, tuning.Samples())
	return slices.DeleteFunc(all, func(o backend.Outcome) bool { return o.Status == gemm.Skipped }), err
}

func (v validation) time(ctx context.Context, outcomes []backend.Outcome) error {
	done := 0
	return v.Backend.Validate(ctx, outcomes, func(t backend.Timing) {
		v.timings[t.Problem] = t
		done++
		v.Log.Stepf("validate: %d/%d %s: %s", done, len(outcomes), t.Problem, cmp.Or(t.Wrong, t.Invalid, "right"))
	})
}

// finish times the problems whose winners were withdrawn, on the library without them, and writes all the samples.
func (v validation) finish(ctx context.Context) (pipeline.Outputs, error) {
	outcomes, err := v.outcomes()
	if err != nil {
		return pipeline.Outputs{}, err
	}
	untimed := slices.DeleteFunc(slices.Clone(outcomes), func(o backend.Outcome) bool {
		_, timed := v.timings[o.Problem]
		return timed
	})
	if len(untimed) > 0 {
		if err := v.time(ctx, untimed); err != nil {
			return pipeline.Outputs{}, err
		}
	}
	reference := backend.Timings{Machine: v.Backend.Machine(), Initialization: v.Settings.Initialization}
	tuned := reference
	var wrong []string
	for _, o := range outcomes {
		t := v.timings[o.Problem]
		reference.Problems = append(reference.Problems, backend.Samples{Problem: o.Problem, Seconds: t.Reference})
		tuned.Problems = append(tuned.Problems, backend.Samples{Problem: o.Problem, Seconds: t.Tuned, Check: t.Check})
		if t.Wrong != "" {
			wrong = append(wrong, fmt.Sprintf("%s: %s", o.Problem, t.Wrong))
		}
	}
	if doubt := tuned.Doubt(); doubt != "" {
		v.Log.Warnf("%s", doubt)
	}
	tuned.Bandwidth = v.bandwidth(ctx)
	if ctx.Err() != nil {
		return pipeline.Outputs{}, ctx.Err()
	}
	out := pipeline.Outputs{Files: []string{v.Work.ReferenceTimings(), v.Work.TunedTimings()}}
	if len(wrong) > 0 {
		out.Unfinished = fault.Gate("the library gave wrong results, so do not use it; tune again with --redo=tune:\n  %s",
			strings.Join(wrong, "\n  "))
	}
	return out, errors.Join(fileio.WriteJSON(out.Files[0], reference), fileio.WriteJSON(out.Files[1], tuned))
}

// bandwidth is 0 where it is unknown. Only the roofline needs it, so a machine that has no memory to spare does without.
func (v validation) bandwidth(ctx context.Context) float64 {
	b, ok := v.Backend.(backend.BandwidthMeter)
	if !ok {
		return 0
	}
	bandwidth, err := b.Bandwidth(ctx)
	if err == nil {
		return bandwidth
	} else if ctx.Err() == nil {
		v.Log.Warnf("the memory's bandwidth is unknown: %v", err)
	}
	return 0
}
