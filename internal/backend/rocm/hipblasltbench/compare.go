package hipblasltbench

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// Comparison compares the choices that hipBLASLt makes under two sets of variables.
type Comparison struct {
	Runner
	Overrides timing.Overrides
	// The program's output is kept in Dir, as reference/Name.hipblaslt and tuned/Name.hipblaslt.
	Dir, Name string
}

// side is one of the two choices.
type side struct {
	variables []string
	output    string
	tuned     bool
}

// Run checks each job's result and times it on both sides, and passes each result to done.
func (c Comparison) Run(ctx context.Context, jobs []gemm.Job, done func(timing.Result) error) error {
	file := c.Name + ".hipblaslt"
	reference := side{variables: c.Overrides.Reference, output: filepath.Join(c.Dir, "reference", file)}
	tuned := side{variables: c.Overrides.Tuned, output: filepath.Join(c.Dir, "tuned", file), tuned: true}
	if err := errors.Join(os.RemoveAll(reference.output), os.RemoveAll(tuned.output)); err != nil {
		return err
	}
	for _, j := range jobs {
		var r timing.Result
		r.Problem, r.PeakGFlops = j.Problem, c.Peak(j.Kind)
		if err := c.compare(ctx, j, reference, tuned, &r); err != nil && !errors.Is(err, errSettled) {
			return err
		}
		if err := done(r); err != nil {
			return err
		}
	}
	return nil
}

// errSettled ends a comparison whose result has been found wrong or invalid.
var errSettled = errors.New("the comparison is settled")

func (c Comparison) compare(ctx context.Context, j gemm.Job, reference, tuned side, r *timing.Result) error {
	const checkFlags = "--verify --iters 2 --cold_iters 1"
	untuned, err := c.ask(ctx, j, checkFlags, reference, r)
	if err != nil {
		return err
	}
	chosen, err := c.ask(ctx, j, checkFlags, tuned, r)
	if err != nil {
		return err
	}
	r.Ran = &chosen.Index
	verdict := timing.Judge(j.Problem, name, "hipBLASLt", untuned.Row, chosen.Row)
	r.Wrong, r.Invalid = verdict.Wrong, verdict.Invalid
	if r.Wrong != "" || r.Invalid != "" {
		return errSettled
	}
	timer := func(s side) measure.Timer {
		return func(ctx context.Context) (float64, error) {
			res, err := c.ask(ctx, j, timingFlags(timing.SampleCalls(untuned.Row)), s, r)
			return res.Number("us") / 1e6, err
		}
	}
	pairs, err := measure.Compare(ctx, timer(reference), timer(tuned), func(p measure.Pairs, _ time.Duration) bool { return p.Len() == timing.Rounds })
	if err == nil {
		r.Reference, r.Tuned = pairs.Old, pairs.New
	}
	return err
}

// ask runs a job on one side. Where that gives no believable row, it says why in r.
func (c Comparison) ask(ctx context.Context, j gemm.Job, flags string, s side, r *timing.Result) (result, error) {
	results, err := c.run(ctx, j, flags, s.variables, s.output)
	switch {
	case s.tuned && timing.Crashed(err):
		r.Wrong = "it runs untuned, but not with the override: " + err.Error()
	case errors.As(err, new(timing.NoAnswer)):
		r.Invalid, r.Postponed = err.Error(), true
	case err != nil:
		return result{}, err
	default:
		r.Invalid = results[0].Flaw(name, j, r.PeakGFlops)
	}
	if r.Wrong != "" || r.Invalid != "" {
		return result{}, errSettled
	}
	return results[0], nil
}
