// Package validate checks the built library's results, and times it against the reference afresh. A winner that proves
// slower, or that emulates f32 with a larger error than the reference's, leaves the library.
//
// Its verdict decides whether the library is served. It keeps the raw samples, and leaves the figures to analyze.
package validate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/intmath"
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
	f.Value("the way of timing", run.Backend.Machine().Timing)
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
	verdict backend.Verdict
	// entries has the problem whose winner serves another.
	entries map[gemm.Problem]gemm.Problem
	// newlyWrong are the withdrawn entries that no earlier run had found wrong.
	newlyWrong []backend.WrongResult
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	v := &validation{Run: run, timings: map[gemm.Problem]backend.Timing{}, entries: map[gemm.Problem]gemm.Problem{}}
	if err := v.openVerdict(); err != nil {
		return pipeline.Outputs{}, err
	}
	outcomes, err := v.outcomes()
	if err != nil {
		return pipeline.Outputs{}, err
	}
	withdrawn, err := v.checkAndTime(ctx, outcomes)
	if err != nil {
		return pipeline.Outputs{}, err
	} else if len(withdrawn) == 0 {
		return v.finish(ctx)
	}
	v.printWithdrawn(withdrawn)
	if err := backend.Withdraw(run.Work, withdrawn); err != nil {
		return pipeline.Outputs{}, err
	}
	afterMerge := func(ctx context.Context) (pipeline.Outputs, error) {
		v.forgetWrongEntries(withdrawn)
		return v.finish(ctx)
	}
	return pipeline.Outputs{Rerun: "merge", Continue: afterMerge}, v.forgetWithdrawn(outcomes)
}

func (v *validation) printWithdrawn(withdrawn []backend.Withdrawal) {
	const named = 2
	for i, w := range withdrawn {
		printf := v.Log.Printf
		if i >= named {
			printf = v.Log.Detailf
		}
		printf("validate: %s leaves the library: %s", w.Problem, w.Reason)
	}
	if len(withdrawn) > named {
		v.Log.Printf("validate: %d entries leave the library in all", len(withdrawn))
	}
}

// checkAndTime goes through the outcomes and the library's other entries, and gives the entries to withdraw.
func (v *validation) checkAndTime(ctx context.Context, outcomes []backend.Outcome) ([]backend.Withdrawal, error) {
	checks, err := v.planChecks(outcomes)
	if err != nil {
		return nil, err
	}
	if err := v.time(ctx, outcomes); err != nil {
		return nil, err
	}
	wrong, err := v.findWrongEntries(ctx, checks)
	if err != nil {
		return nil, err
	}
	losers, err := v.findLosers(ctx, outcomes)
	return slices.Concat(wrong, losers, v.findInaccurate(outcomes)), err
}

// forgetWithdrawn drops the timings of the problems that were tuned before, and that the reference now serves.
func (v *validation) forgetWithdrawn(before []backend.Outcome) error {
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
func (v *validation) outcomes() ([]backend.Outcome, error) {
	tuning, err := backend.ReadServed(v.Work, v.Backend)
	all := slices.Concat(tuning.Outcomes, tuning.Samples())
	return slices.DeleteFunc(all, func(o backend.Outcome) bool { return o.Status == gemm.Skipped }), err
}

func (v *validation) time(ctx context.Context, outcomes []backend.Outcome) error {
	done := 0
	var errSave error
	err := v.Backend.Validate(ctx, outcomes, func(t backend.Timing) {
		v.timings[t.Problem] = t
		errSave = cmp.Or(errSave, v.noteResult(t))
		done++
		v.Log.Stepf("validate: %d/%d %s: %s", done, len(outcomes), t.Problem, cmp.Or(t.Wrong, t.Invalid, "right"))
	})
	return cmp.Or(err, errSave)
}

// finish times the problems whose winners were withdrawn, on the library without them, and writes all the samples.
func (v *validation) finish(ctx context.Context) (pipeline.Outputs, error) {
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
	for _, o := range outcomes {
		t := v.timings[o.Problem]
		reference.Problems = append(reference.Problems, backend.Samples{Problem: o.Problem, Seconds: t.Reference})
		tuned.Problems = append(tuned.Problems, backend.Samples{Problem: o.Problem, Seconds: t.Tuned, Check: t.Check})
	}
	if doubt := tuned.Doubt(); doubt != "" {
		v.Log.Detailf("validate: %s", doubt)
	}
	tuned.Bandwidth = v.bandwidth(ctx)
	if ctx.Err() != nil {
		return pipeline.Outputs{}, ctx.Err()
	}
	if err := errors.Join(fileio.WriteJSON(v.Work.ReferenceTimings(), reference), fileio.WriteJSON(v.Work.TunedTimings(), tuned)); err != nil {
		return pipeline.Outputs{}, err
	}
	out := pipeline.Outputs{Files: []string{v.Work.ReferenceTimings(), v.Work.TunedTimings(), v.Work.Verdict()}, Pending: v.pending()}
	if out.Pending != "" {
		v.Log.Warnf("%s; the same command tries again", out.Pending)
	}
	out.Unfinished, err = v.closeVerdict(out.Pending == "")
	return out, err
}

// pending tells of the problems that a failure of the machine kept from being checked, or is "".
func (v *validation) pending() string {
	count := 0
	for _, t := range v.timings {
		count += intmath.BoolToInt(t.Postponed)
	}
	if count == 0 {
		return ""
	}
	return "a failure of the machine left " + english.Plural(count, "problem", "") + " unchecked"
}

// bandwidth is 0 where it is unknown. Only the roofline needs it, so a machine that has no memory to spare does without.
func (v *validation) bandwidth(ctx context.Context) float64 {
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
