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
	var lines [2][]pending
	for i, c := range batch {
		p, err := b.begin(c)
		if p.index = i; err != nil {
			return nil, err
		} else if p.build != nil {
			lines[0] = append(lines[0], p)
		} else {
			lines[1] = append(lines[1], p)
		}
	}
	screenings := make([]tuner.Screening, len(batch))
	for len(lines[0])+len(lines[1]) > 0 && time.Now().Before(until) {
		if err := b.session.Calibrate(ctx); err != nil {
			return nil, err
		}
		var chunk []pending
		for i := range lines {
			full := len(chunk) + b.session.Chunk()
			lines[i] = slices.DeleteFunc(lines[i], func(p pending) bool {
				take := len(chunk) < full && (p.build == nil || p.build.finished())
				if take {
					chunk = append(chunk, p)
				}
				return take
			})
		}
		if err := b.screenChunk(ctx, chunk, screenings); err != nil {
			return nil, err
		}
	}
	return screenings, nil
}

func (b *bench) screenChunk(ctx context.Context, chunk []pending, screenings []tuner.Screening) error {
	var rivals []*worker.Kernel
	var indexes []int
	for _, p := range chunk {
		if p.build == nil || p.build.err == nil {
			rivals, indexes = append(rivals, b.session.Plan(p.plan)), append(indexes, p.index)
		} else if !errors.As(p.build.err, &screenings[p.index].Failure) {
			return p.build.err
		}
	}
	if len(rivals) == 0 {
		time.Sleep(5 * time.Millisecond) // All that is left is still being built.
		return ctx.Err()
	}
	results, err := b.session.Screen(ctx, rivals, secondLook*b.best)
	for i, result := range results {
		screenings[indexes[i]], b.best = result, max(b.best, result.Speedup)
	}
	return err
}
