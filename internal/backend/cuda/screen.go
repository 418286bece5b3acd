package cuda

import (
	"context"
	"errors"
	"slices"
	"time"

	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// A candidate with this share of the best speed-up gets a second look.
const secondLook = 0.92

// Screen gives our kernels and cuBLASLt's configurations turns, so that neither starves the other.
func (b *bench) Screen(ctx context.Context, batch []search.Candidate, until time.Time) ([]tuner.Screening, error) {
	var generated, configurations []pending
	for i, c := range batch {
		p, err := b.begin(c)
		if err != nil {
			return nil, err
		}
		p.index = i
		if p.build != nil {
			generated = append(generated, p)
		} else {
			configurations = append(configurations, p)
		}
	}
	screenings := make([]tuner.Screening, len(batch))
	for len(generated)+len(configurations) > 0 && time.Now().Before(until) {
		if err := b.session.Calibrate(ctx); err != nil {
			return nil, err
		}
		chunk := slices.Concat(takeReady(&generated, b.session.Chunk()), takeReady(&configurations, b.session.Chunk()))
		if err := b.screenChunk(ctx, chunk, screenings); err != nil {
			return nil, err
		}
	}
	return screenings, nil
}

// takeReady removes up to so many candidates that are not being built from a queue.
func takeReady(queue *[]pending, most int) (ready []pending) {
	*queue = slices.DeleteFunc(*queue, func(p pending) bool {
		take := len(ready) < most && (p.build == nil || p.build.finished())
		if take {
			ready = append(ready, p)
		}
		return take
	})
	return ready
}

func (b *bench) screenChunk(ctx context.Context, chunk []pending, screenings []tuner.Screening) error {
	var kernels []*worker.Kernel
	var indexes []int
	for _, p := range chunk {
		if p.build == nil || p.build.err == nil {
			kernels = append(kernels, b.session.Plan(p.plan))
			indexes = append(indexes, p.index)
		} else if !errors.As(p.build.err, &screenings[p.index].Failure) {
			return p.build.err
		}
	}
	if len(kernels) == 0 {
		time.Sleep(5 * time.Millisecond) // All that is left is still being built.
		return ctx.Err()
	}
	results, err := b.session.Screen(ctx, kernels, secondLook*b.best)
	for i, result := range results {
		screenings[indexes[i]] = result
		b.best = max(b.best, result.Speedup)
	}
	return err
}
