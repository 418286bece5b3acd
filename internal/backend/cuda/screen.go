package cuda

import (
	"context"
	"errors"
	"slices"
	"time"

	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/search"
	"gemmtune/internal/tuner"
)

// A candidate with this share of the best speed-up gets a second look.
const secondLook = 0.92

// Screen times our kernels as soon as they are built, and cuBLASLt's configurations in between.
func (b *bench) Screen(ctx context.Context, batch []search.Candidate, until, latest time.Time) ([]tuner.Screening, error) {
	var ours, theirs []pending
	for i, c := range batch {
		p, err := b.begin(c)
		if p.index = i; err != nil {
			return nil, err
		} else if p.build != nil {
			ours = append(ours, p)
		} else {
			theirs = append(theirs, p)
		}
	}
	screenings := make([]tuner.Screening, len(batch))
	// The time until the end of the round is shared, so that neither side starves the other.
	for turn := 0; len(ours)+len(theirs) > 0 && time.Now().Before(latest); turn++ {
		if err := b.session.Calibrate(ctx); err != nil {
			return nil, err
		}
		late := time.Now().After(until)
		if late && !slices.ContainsFunc(ours, func(p pending) bool { return !b.timed[p.build] }) {
			break
		}
		var chunk []pending
		ours = slices.DeleteFunc(ours, func(p pending) bool {
			take := len(chunk) < b.session.Chunk() && p.build.finished() && (!late && turn%2 == 0 || !b.timed[p.build] || len(theirs) == 0 && !late)
			if take {
				chunk = append(chunk, p)
			}
			return take
		})
		if len(chunk) == 0 {
			n := min(len(theirs), b.session.Chunk())
			chunk, theirs = theirs[:n], theirs[n:]
		}
		if err := b.screenChunk(ctx, chunk, screenings); err != nil {
			return nil, err
		}
	}
	return screenings, nil
}

func (b *bench) screenChunk(ctx context.Context, chunk []pending, screenings []tuner.Screening) error {
	var rivals []*worker.Rival
	var indexes []int
	for _, p := range chunk {
		if b.timed[p.build] = true; p.build == nil || p.build.err == nil {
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
