package tuner

import (
	"context"
	"time"

	"gemmtune/internal/tuning/search"
)

const (
	// round is how long a batch is timed for, and idle how long a sweep goes on with no gain.
	round = 150 * time.Millisecond
	idle  = 8 * time.Second
	// raceCalls is about what the race of one finalist takes.
	raceCalls = 40
)

// Screener is a Bench on which one rough timing is so cheap that thousands of candidates get one before any is raced.
type Screener interface {
	Bench
	// Prospects are seeds that only the device can name.
	Prospects(context.Context) ([]search.Candidate, error)
	// Builds is how many more kernels it could start to build now.
	Builds() int
	// Screen starts the builds that a batch needs, and until a time times in order the candidates that are ready.
	Screen(ctx context.Context, batch []search.Candidate, until time.Time) ([]Screening, error)
}

// Screening is what became of one candidate of a batch. It is zero for one that had no turn.
type Screening struct {
	// Speedup is over the reference.
	Speedup float64
	Failure *search.Failure
}

// screen sweeps the space until the end is near, and then races the best that it saw.
func (c *contest) screen(ctx context.Context, bench Screener, guide search.Guide, similar []search.Candidate, end time.Time, result *Result) error {
	for _, earlier := range c.search.Ranking() {
		similar = append(similar, c.space.Candidate(earlier.Point))
	}
	sweep := search.NewSweep(c.space, guide)
	sweep.Sow(append(similar, guide.Seeds()...))
	// The first kernels are built while the device is asked.
	if _, err := c.screenBatch(ctx, bench, sweep, time.Time{}); err != nil {
		return err
	}
	prospects, err := bench.Prospects(ctx)
	if err != nil {
		return referenceError(err)
	}
	sweep.Sow(prospects)
	last := end.Add(-min(time.Until(end)/3, 6*raceCalls*max(c.call, rankingSample)))
	// With nothing that works yet, it is worth running late.
	for level, gained := 0.0, time.Now(); !result.Settled && (time.Now().Before(last) || sweep.Timed() == 0); {
		offered, err := c.screenBatch(ctx, bench, sweep, time.Now().Add(round))
		if err != nil {
			return err
		}
		if best := sweep.Best(); len(best) > 0 && best[0].Score > 1.01*level {
			level, gained = best[0].Score, time.Now()
		}
		result.Settled = offered == 0 && bench.Builds() > 0 || time.Since(gained) > idle+100*c.call
	}
	result.Screened += sweep.Timed()
	return c.raceBest(ctx, sweep.Best(), end)
}

// raceBest goes down a sweep's order until the rest are too far behind those that may win. One rough score may be
// luck, so the bar is set by the last of several.
func (c *contest) raceBest(ctx context.Context, best []search.Trial, end time.Time) error {
	const share = 0.96
	floor, eligible := share, 0
	for i, trial := range best {
		rough := trial.Score
		if i > 0 && rough < floor || eligible >= finalists && time.Now().After(end) {
			break
		}
		if trial.Score = 0; !c.search.Tried(trial.ID) {
			if err := c.try(ctx, trial); err != nil {
				return err
			}
		}
		if ranking := c.search.Ranking(); len(ranking) > 0 && ranking[0].Barred == "" {
			if eligible++; eligible == finalists {
				floor = max(floor, share*rough)
			}
		}
	}
	return nil
}

// screenBatch gives the size of the batch that the sweep offered.
func (c *contest) screenBatch(ctx context.Context, bench Screener, sweep *search.Sweep, until time.Time) (int, error) {
	batch := sweep.Next(bench.Builds())
	candidates := make([]search.Candidate, len(batch))
	for i, trial := range batch {
		candidates[i] = c.space.Candidate(trial.Point)
	}
	screenings, err := bench.Screen(ctx, candidates, until)
	for i, s := range screenings {
		if batch[i].Score, batch[i].Failure = s.Speedup, s.Failure; s != (Screening{}) {
			sweep.Record(batch[i])
		}
		// Refusals are far too many to keep, but a user should be able to see what broke.
		if s.Failure != nil && s.Failure.Kind != search.Refused {
			c.search.Record(batch[i])
		}
	}
	return len(batch), referenceError(err)
}
