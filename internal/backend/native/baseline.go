package native

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// Baseline implements backend.Baseline.
type Baseline struct {
	// Sample is the least length of one.
	Sample   time.Duration
	Estimate func(gemm.Job) tuner.Estimate
	// Open makes new buffers, with the earlier library as their Reference.
	Open func(context.Context, backend.Outcome) (LibraryBench, error)
	// Stop ends a worker that outlasts its visits. It may be nil.
	Stop func()
}

// Visit implements backend.Baseline.
func (b Baseline) Visit(ctx context.Context, outcomes []backend.Outcome) ([]measure.Visits, error) {
	visits := make([]measure.Visits, len(outcomes))
	for i, o := range outcomes {
		if b.Estimate(o.Job).Refusal != "" {
			continue
		}
		visit, err := b.visit(ctx, o)
		switch {
		case err == nil:
			visits[i] = measure.Visits{visit.Pairs}
		case errors.As(err, new(libraryFailure)):
			return nil, fault.Gate("%s: %w", o.Problem, err)
		case !errors.As(err, new(*search.Failure)) && !errors.Is(err, fault.ErrNoMemory):
			return nil, fmt.Errorf("%s: %w", o.Problem, err)
		}
	}
	return visits, nil
}

func (b Baseline) visit(ctx context.Context, o backend.Outcome) (measure.Visit, error) {
	bench, err := b.Open(ctx, o)
	if err != nil {
		return measure.Visit{}, err
	}
	defer bench.Close()
	return bench.time(ctx, b.Sample, measure.GateVisit)
}

// Close implements backend.Baseline.
func (b Baseline) Close() {
	if b.Stop != nil {
		b.Stop()
	}
}
