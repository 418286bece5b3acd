package tuner

import (
	"context"
	"slices"
	"time"

	"gemmtune/internal/search"
)

const (
	// round is the longest that a batch is timed for, unless its builds take longer.
	round = 500 * time.Millisecond
	// idleRounds with no gain settle a problem.
	idleRounds = 16
	// raceCalls is about what the race of one finalist takes.
	raceCalls = 40
)

// Screener is a Bench on which one rough timing is so cheap that thousands of candidates get one before any is raced.
type Screener interface {
	Bench
	// Prospects are seeds that only the device can name.
	Prospects(context.Context) ([]search.Candidate, error)
	// Builds is how many kernels it can build at once.
	Builds() int
	// Screen times candidates in order until a time. It then waits for those that are being built, but not past latest.
	Screen(ctx context.Context, batch []search.Candidate, until, latest time.Time) ([]Screening, error)
}

// Screening is what became of one candidate of a batch. It is zero for one that had no turn.
type Screening struct {
	// Speedup is over the reference.
	Speedup float64
	Failure *search.Failure
}

// screen sweeps the space until the end is near, and then races the best that it saw.
func (c *contest) screen(ctx context.Context, bench Screener, guide search.Guide, similar []search.Candidate, end time.Time, result *Result) error {
	// The guide thinks while the device is asked.
	seeds := make(chan []search.Candidate, 1)
	go func() { seeds <- guide.Seeds() }()
	prospects, err := bench.Prospects(ctx)
	if err != nil {
		return referenceError(err)
	}
	for _, earlier := range c.search.Ranking() {
		similar = append(similar, c.space.Candidate(earlier.Point))
	}
	sweep := search.NewSweep(c.space, guide, slices.Concat(similar, <-seeds, prospects))
	racing := min(time.Until(end)/3, 10*raceCalls*max(c.call, rankingSample))
	last, level := end.Add(-racing), 0.0
	length := min(round, time.Until(last)/5)
	for idle := 0; !result.Settled; {
		// With nothing that works yet, a round more is worth running late for.
		latest := last
		if sweep.Timed() == 0 {
			latest = last.Add(time.Minute)
		} else if time.Now().After(last) {
			break
		}
		batch := sweep.Next(bench.Builds())
		if err := c.screenBatch(ctx, bench, sweep, batch, time.Now().Add(length), latest); err != nil {
			return err
		}
		if idle++; sweep.Timed() > 0 && sweep.Best()[0].Score > 1.01*level {
			idle, level = 0, sweep.Best()[0].Score
		}
		result.Settled = len(batch) == 0 || idle >= idleRounds
	}
	result.Screened += sweep.Timed()
	return c.raceBest(ctx, sweep.Best(), end)
}

// raceBest goes down a sweep's order until the rest are too far behind the best that may win.
func (c *contest) raceBest(ctx context.Context, best []search.Trial, end time.Time) error {
	const share = 0.93
	floor := 0.0
	for i, trial := range best {
		rough := trial.Score
		if rough < floor || i > 0 && rough < share || floor > 0 && i >= finalists && time.Now().After(end) {
			break
		}
		if trial.Score = 0; !c.search.Tried(trial.ID) {
			if err := c.try(ctx, trial); err != nil {
				return err
			}
		}
		if ranking := c.search.Ranking(); floor == 0 && len(ranking) > 0 && ranking[0].Barred == "" {
			floor = share * rough
		}
	}
	return nil
}

func (c *contest) screenBatch(ctx context.Context, bench Screener, sweep *search.Sweep, batch []search.Trial, until, latest time.Time) error {
	candidates := make([]search.Candidate, len(batch))
	for i, trial := range batch {
		candidates[i] = c.space.Candidate(trial.Point)
	}
	screenings, err := bench.Screen(ctx, candidates, until, latest)
	for i, s := range screenings {
		if batch[i].Score, batch[i].Failure = s.Speedup, s.Failure; s != (Screening{}) {
			sweep.Record(batch[i])
		}
		// Refusals are far too many to keep, but a user should be able to see what broke.
		if s.Failure != nil && s.Failure.Kind != search.Refused {
			c.search.Record(batch[i])
		}
	}
	return referenceError(err)
}
