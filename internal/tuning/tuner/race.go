package tuner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// rankingSample and provingSample are the least lengths of one sample.
	rankingSample = 500 * time.Microsecond
	provingSample = 2 * time.Millisecond
	// raceLimit is about the most that one candidate is timed for.
	raceLimit = 400 * time.Millisecond
	// small is the longest call whose cold start counts, and coldLimit about the most that the search spends on one.
	small     = time.Millisecond
	coldLimit = 50 * time.Millisecond
	// To lead takes this gain, in this share of the pairs: less would let noise walk the search about.
	takeover = 1.004
	steady   = 0.7
	// hostMargin lets a call pass that costs the host the same but for noise.
	hostMargin = 1.01
)

var errTooSlow = errors.New("the reference is too slow for the budget")

// unusableError says why a problem cannot be tuned, through no fault of a candidate or of the run.
type unusableError struct{ reason string }

func (e *unusableError) Error() string { return e.reason }

// contest is one pass over one problem.
type contest struct {
	space  search.Space
	bench  Bench
	search *search.Search
	// rivals are the candidates that were built, and checked those that were found right, by ID.
	rivals  map[string]Kernel
	checked map[string]bool
	// call is about the time of the reference's call.
	call time.Duration
}

// search tries candidates until the deadline is near, then confirms the best. It leaves u as it is.
func (t *Tuner) search(ctx context.Context, u *unit, deadline time.Time, short bool) (Result, error) {
	bench, err := t.Device.Open(ctx, u.Job)
	if err != nil {
		return Result{}, err
	}
	defer bench.Close()
	result := u.Result
	var similar []search.Candidate
	if short {
		similar = t.shelf.hints(u)
	}
	guide := t.Device.Guide(u.Problem)
	c := contest{
		space: u.Space, bench: bench, search: search.New(u.Space, guide, similar, u.Trials),
		rivals: map[string]Kernel{}, checked: map[string]bool{},
	}
	seconds, err := bench.Reference().Hot(rankingSample)(ctx)
	if err != nil {
		return result, referenceError(err)
	}
	if c.call = time.Duration(seconds * float64(time.Second)); c.call > overhead && leastCalls/2*c.call > t.left() {
		return result, errTooSlow
	}
	// Confirming takes a sixth of the time, and at least its fewest pairs.
	proving := min(time.Until(deadline)/6, time.Second+100*c.call)
	end := deadline.Add(-max(proving, 2*measure.MinPairs*c.call))
	if screener, ok := bench.(Screener); ok {
		err = c.screen(ctx, screener, guide, similar, end, &result)
	} else {
		err = c.climb(ctx, short, end, &result)
	}
	if err != nil {
		return result, err
	}
	if len(c.search.Trials()) == 0 {
		return result, &unusableError{"no candidate of its search space can run it; widen the config's ForkParameters"}
	}
	err = c.confirm(ctx, &result, proving)
	result.Trials = c.search.Trials()
	return result, err
}

// climb races one candidate after another.
func (c *contest) climb(ctx context.Context, short bool, end time.Time, result *Result) error {
	for made := 0; !result.Settled && (!short || made < shortTrials); made++ {
		// With nothing that works yet, a few candidates more are worth running late for.
		if time.Now().After(end) && (len(c.search.Ranking()) > 0 || made > 8) {
			break
		}
		trial, found := c.search.Next()
		if result.Settled = !found || min(made, c.search.SinceProgress()) >= patience; result.Settled {
			break
		}
		if err := c.try(ctx, trial); err != nil {
			return err
		}
	}
	return nil
}

func referenceError(err error) error {
	if failure := new(search.Failure); errors.As(err, &failure) {
		return &unusableError{"the reference " + failure.Error()}
	}
	return err
}

// try races a candidate against the leader, and records its score or its failure.
func (c *contest) try(ctx context.Context, trial search.Trial) error {
	err := c.race(ctx, &trial)
	return c.record(trial, err)
}

// record notes a trial. Only an error that is not the candidate's fault comes back.
func (c *contest) record(trial search.Trial, err error) error {
	if errors.As(err, &trial.Failure) {
		trial.Score, err = 0, nil
	}
	if err == nil {
		c.search.Record(trial)
	}
	return err
}

func (c *contest) race(ctx context.Context, trial *search.Trial) error {
	challenger, err := c.rival(ctx, *trial)
	if err != nil {
		return err
	}
	trial.Score = 1
	if ranking := c.search.Ranking(); len(ranking) > 0 {
		leader, err := c.rival(ctx, ranking[0])
		if err != nil {
			return err
		}
		pairs, err := measure.Compare(ctx, leader.Hot(rankingSample), challenger.Hot(rankingSample), measure.Race(raceLimit))
		if err != nil {
			return err
		}
		gain := pairs.Speedup().Median
		if gain < takeover || pairs.Ahead() < steady {
			gain = min(gain, 1/takeover)
		}
		// Checks cost many calls, so only a candidate that would lead gets them.
		if trial.Score = ranking[0].Score * gain; gain < 1 && ranking[0].Barred == "" {
			return nil
		}
	}
	if err := c.check(ctx, *trial); err != nil {
		return err
	}
	return c.barIfLoser(ctx, trial, challenger, measure.Precise(0.2, coldLimit))
}

// barIfLoser holds a candidate to the reference's cost for the host, and that of a small problem to the reference's
// time on a lone call, since that is how many programs make such calls.
func (c *contest) barIfLoser(ctx context.Context, trial *search.Trial, r Kernel, rule measure.Rule) error {
	if reference, ok := c.bench.Reference().(Launcher); ok {
		host, err := measure.Compare(ctx, reference.Host, r.(Launcher).Host, rule)
		if err != nil {
			return err
		}
		// The host's times are noisy and a runner-up is nearly as fast, so doubt counts against the candidate.
		if s := host.Speedup(); s.Median < 1/hostMargin {
			trial.Barred = fmt.Sprintf("lost to the reference in the host's time (%.2fx)", s.Median)
		}
	}
	if c.call > small || trial.Barred != "" {
		return nil
	}
	cold, err := measure.Compare(ctx, c.bench.Reference().Cold, r.Cold, rule)
	if err != nil {
		return err
	}
	if s := cold.Speedup(); s.Loses() {
		trial.Barred = fmt.Sprintf("lost to the reference with cold caches (%.2fx)", s.Median)
	}
	return nil
}

func (c *contest) rival(ctx context.Context, trial search.Trial) (Kernel, error) {
	if r, built := c.rivals[trial.ID]; built {
		return r, nil
	}
	r, err := c.bench.Prepare(ctx, c.space.Candidate(trial.Point))
	if err == nil {
		c.rivals[trial.ID] = r
	}
	return r, err
}

func (c *contest) check(ctx context.Context, trial search.Trial) error {
	r, err := c.rival(ctx, trial)
	if err == nil && !c.checked[trial.ID] {
		err = r.Check(ctx)
		c.checked[trial.ID] = err == nil
	}
	return err
}
