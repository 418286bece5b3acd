package cpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
	"gemmtune/internal/measure"
	"gemmtune/internal/search"
)

const (
	// sampleLength is the least length of one sample.
	sampleLength = 2 * time.Millisecond
	// A problem is timed until its interval is within precision of the median, or for its share of the time.
	precision   = 0.01
	problemTime = 3 * time.Second
)

// Validate implements backend.Backend. It loads libgemmtune.so, and calls it as a program would.
func (b *Backend) Validate(ctx context.Context, outcomes []backend.Outcome, done func(backend.Timing)) error {
	problems := make([]gemm.Problem, len(outcomes))
	for i, o := range outcomes {
		problems[i] = o.Problem
	}
	d, err := b.device(ctx, problems)
	if err != nil {
		return err
	}
	// A small budget asks for a quick run, so timing gets half of it.
	limit := min(problemTime, cmp.Or(b.Budget, b.DefaultBudget())/time.Duration(2*max(1, len(outcomes))))
	for _, o := range outcomes {
		timing, err := d.validate(ctx, o, max(limit, 200*time.Millisecond))
		if err != nil {
			return fmt.Errorf("%s: %w", o.Problem, err)
		}
		done(timing)
	}
	return nil
}

func (d device) validate(ctx context.Context, o backend.Outcome, limit time.Duration) (backend.Timing, error) {
	t := backend.Timing{Problem: o.Problem}
	if t.Invalid = d.Estimate(o.Problem).Refusal; t.Invalid != "" {
		return t, nil
	}
	b, err := d.open(ctx, o.Job)
	if err != nil {
		return t, err
	}
	defer b.Close()
	tuned := b.Library(o.Status != backend.Tuned && d.hasBLAS(o.Kind))
	var failure *search.Failure
	if err := tuned.Check(ctx); errors.As(err, &failure) {
		t.Wrong = "the library " + failure.Error()
		return t, nil
	} else if err != nil {
		return t, err
	}
	pairs, err := measure.Compare(ctx, b.reference.Hot(sampleLength), tuned.Hot(sampleLength), measure.Precise(precision, limit))
	if err != nil {
		return t, err
	}
	t.Reference, t.Tuned, t.AgainstDefault = pairs.Old, pairs.New, !d.hasBLAS(o.Kind)
	// On a busy machine the peak can be measured too low; a rate that a checked kernel reached corrects it.
	t.PeakGFlops = max(d.peaks[accumulator(o.AType)], o.Flops()/slices.Min(slices.Concat(pairs.Old, pairs.New))/1e9)
	return t, nil
}
