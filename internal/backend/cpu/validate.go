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
	precision   = 0.012
	problemTime = 3 * time.Second
	// Speed depends on where buffers and threads happen to land, and on what else the host does for seconds on end.
	// So a problem is timed in several visits, each in a new process, and each lag problems behind the last.
	visits = 3
	lag    = 2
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
	limit = max(limit, 300*time.Millisecond)
	timings := make([]backend.Timing, len(outcomes))
	for step := range len(outcomes) + (visits-1)*lag {
		for visit := range visits {
			i := step - visit*lag
			if i < 0 || i >= len(outcomes) {
				continue
			}
			if err := d.visit(ctx, outcomes[i], visit, limit, &timings[i]); err != nil {
				return fmt.Errorf("%s: %w", outcomes[i].Problem, err)
			}
			if visit == visits-1 {
				done(timings[i])
			}
		}
	}
	return nil
}

// visit adds to a problem's samples. The first visit checks the result too, and a slow problem gets no other.
func (d device) visit(ctx context.Context, o backend.Outcome, visit int, limit time.Duration, t *backend.Timing) error {
	e := d.Estimate(o.Problem)
	once := e.Setup/2+2*measure.MinPairs*e.Call > limit/2
	if t.Problem, t.Invalid = o.Problem, cmp.Or(t.Invalid, e.Refusal); t.Invalid != "" || t.Wrong != "" || once && visit > 0 {
		return nil
	}
	if !once {
		limit /= visits
	}
	b, err := d.open(ctx, o.Job)
	if err != nil {
		return err
	}
	defer b.Close()
	tuned := b.Library(o.Status != backend.Tuned && d.hasBLAS(o.Kind))
	if visit == 0 {
		var failure *search.Failure
		if err := tuned.Check(ctx); errors.As(err, &failure) {
			t.Wrong = "the library " + failure.Error()
			return nil
		} else if err != nil {
			return err
		}
	}
	pairs, err := measure.Compare(ctx, b.reference.Hot(sampleLength), tuned.Hot(sampleLength), measure.Precise(precision, limit))
	if err != nil {
		return err
	}
	t.Reference, t.Tuned, t.AgainstDefault = append(t.Reference, pairs.Old...), append(t.Tuned, pairs.New...), !d.hasBLAS(o.Kind)
	// On a busy machine the peak can be measured too low; a rate that a checked kernel reached corrects it.
	t.PeakGFlops = max(d.peaks[accumulator(o.AType)], o.Flops()/slices.Min(slices.Concat(t.Reference, t.Tuned))/1e9)
	return nil
}
