package tuner

import (
	"context"
	"time"

	"gemmtune/internal/tuning/search"
)

const (
	// batchTime is how long a batch is timed for, and maxTimeWithoutGain how long a sweep goes on in vain.
	batchTime          = 150 * time.Millisecond
	maxTimeWithoutGain = 8 * time.Second
	// trialCalls is about what the careful timing of one finalist takes.
	trialCalls = 40
)

// Screener is a Bench on which a rough timing is so cheap that thousands of candidates get one before any is timed with care.
type Screener interface {
	Bench
	// DeviceSeeds are seeds that only the device can name.
	DeviceSeeds(context.Context) ([]search.Candidate, error)
	// FreeBuildSlots is how many more kernels it could start to build now.
	FreeBuildSlots() int
	// Screen starts the builds that a batch needs, and times the candidates that are ready, in order, until time is up.
	Screen(ctx context.Context, batch []search.Candidate, until time.Time) ([]Screening, error)
}

// Screening is a candidate's speed-up over the reference, or its failure. It is zero for one that had no turn.
type Screening struct {
	Speedup float64
	Failure *search.Failure
}

// screen sweeps the space until the end is near, and then tries the best that it saw.
func (p *pass) screen(ctx context.Context, bench Screener, guide search.Guide, hints []search.Candidate, end time.Time) error {
	for _, earlier := range p.search.Ranking() {
		hints = append(hints, p.space.Candidate(earlier.Point))
	}
	sweep := search.NewSweep(p.space, guide)
	sweep.AddSeeds(append(hints, guide.Seeds()...))
	// The first kernels are built while the device is asked for its seeds.
	if _, err := p.screenBatch(ctx, bench, sweep, time.Time{}); err != nil {
		return err
	}
	deviceSeeds, err := bench.DeviceSeeds(ctx)
	if err != nil {
		return referenceError(err)
	}
	sweep.AddSeeds(deviceSeeds)
	sweepEnd := end.Add(-min(time.Until(end)/3, 6*trialCalls*max(p.referenceCall, rankingSample)))
	bestScore := 0.0
	lastGain := time.Now()
	// With nothing that works yet, it is worth running late.
	for !p.result.Settled && (time.Now().Before(sweepEnd) || sweep.Timed() == 0) {
		offered, err := p.screenBatch(ctx, bench, sweep, time.Now().Add(batchTime))
		if err != nil {
			return err
		}
		if best := sweep.Best(); len(best) > 0 && best[0].Score > 1.01*bestScore {
			bestScore = best[0].Score
			lastGain = time.Now()
		}
		p.result.Settled = offered == 0 && bench.FreeBuildSlots() > 0 || time.Since(lastGain) > maxTimeWithoutGain+100*p.referenceCall
	}
	p.result.Screened += sweep.Timed()
	return p.tryBest(ctx, sweep.Best(), end)
}

// tryBest goes down a sweep's order until the rest are too far behind those that may win. One rough score may be
// luck, so the last of several sets the floor.
func (p *pass) tryBest(ctx context.Context, best []search.Trial, end time.Time) error {
	const share = 0.96
	floor := share
	eligible := 0
	for i, rough := range best {
		if i > 0 && rough.Score < floor || eligible >= finalists && time.Now().After(end) {
			break
		}
		if !p.search.Tried(rough.ID) {
			if err := p.try(ctx, search.Trial{ID: rough.ID, Point: rough.Point, Moved: rough.Moved}); err != nil {
				return err
			}
		}
		if ranking := p.search.Ranking(); len(ranking) > 0 && !isBarred(ranking[0]) {
			eligible++
			if eligible == finalists {
				floor = max(floor, share*rough.Score)
			}
		}
	}
	return nil
}

// screenBatch screens the sweep's next batch, and gives its size.
func (p *pass) screenBatch(ctx context.Context, bench Screener, sweep *search.Sweep, until time.Time) (int, error) {
	batch := sweep.Next(bench.FreeBuildSlots())
	candidates := make([]search.Candidate, len(batch))
	for i, trial := range batch {
		candidates[i] = p.space.Candidate(trial.Point)
	}
	screenings, err := bench.Screen(ctx, candidates, until)
	for i, s := range screenings {
		batch[i].Score, batch[i].Failure = s.Speedup, s.Failure
		if s != (Screening{}) {
			sweep.Record(batch[i])
		}
		// Refusals are far too many to keep, but a user should be able to see what broke.
		if s.Failure != nil && s.Failure.Kind != search.Refused {
			p.recordFailure(batch[i], s.Failure)
		}
	}
	return len(batch), referenceError(err)
}
