package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
)

const (
	// leastCalls is what one candidate takes: a first look at both sides, a check, and the fewest pairs.
	leastCalls = 16
	// overhead is about what a pass costs besides its calls, mostly in compiling.
	overhead = 400 * time.Millisecond
	// shortTrials ends the short pass, and patience the long one after so many trials with no gain.
	shortTrials = 40
	patience    = 60
)

// The reasons for a skip. Each takes the budget.
const (
	tooBig = "too big for the budget of %s; give a larger --budget"
	ranOut = "the budget of %s ran out before its turn; give a larger --budget"
)

// Tuner holds the settings of one run.
type Tuner struct {
	Device Device
	Work   layout.Work
	Log    *progress.Log
	Budget time.Duration
	// ProblemBudget is the most of it that one problem gets, or zero.
	ProblemBudget time.Duration
	// Conditions are what results depend on besides the problem and the space: device, tools, reference.
	Conditions []string
	// Narrower gives the conditions of a kind that depends on less. It may be nil.
	Narrower func(gemm.Kind) []string

	units []*unit
	shelf shelf
	skips map[string]skip
	start time.Time
	// reserved is the part of the budget that waits for the ranges.
	reserved time.Duration
	// passes counts those that are behind us, for the progress bar.
	passes atomic.Int64
}

// Pending is the number of tasks that Run would work on.
func (t *Tuner) Pending(tasks []Task) int {
	units, _ := t.load(tasks)
	return len(slices.DeleteFunc(units, func(u *unit) bool { return !t.open(u) }))
}

func (t *Tuner) open(u *unit) bool { return u.skipped == "" && u.Finished < t.Budget }

func (t *Tuner) left() time.Duration { return t.Budget - t.reserved - time.Since(t.start) }

// Run gives every open task a short pass, heaviest first, and the rest of the budget to where the time goes.
// A result is saved after each pass, so stopping loses only the pass under way.
func (t *Tuner) Run(ctx context.Context, tasks []Task) ([]Outcome, error) {
	t.units, t.skips = t.load(tasks)
	t.shelf = newShelf(t.units)
	var open, ranges []*unit
	var carried time.Duration
	logged := 0
	for _, u := range t.units {
		if u.Range == nil {
			logged++
		}
		if !t.open(u) {
			continue
		}
		if u.estimate = t.Device.Estimate(u.Problem); u.estimate.Refusal != "" {
			u.skipped = u.estimate.Refusal
			continue
		}
		if u.Finished > 0 {
			u.reopen()
		}
		if carried += u.Spent; u.Range != nil {
			ranges = append(ranges, u)
		} else {
			open = append(open, u)
		}
	}
	t.Log.Printf("tune: %d of %d problems to tune, in at most %s", len(open), logged, t.Budget)
	if len(ranges) > 0 {
		t.Log.Printf("tune: then %d ranges of sizes between them; --no-ranges leaves those out", len(ranges))
	}
	t.start, t.reserved = time.Now(), t.reserve(open, ranges)
	begun := t.start
	defer t.Log.Bar("tune", func() float64 {
		return max(time.Since(begun).Seconds()/t.Budget.Seconds(), float64(t.passes.Load())/float64(2*(len(open)+len(ranges))+1))
	})()
	var err error
	if slices.ContainsFunc(open, isRecorded) {
		err = t.passesByTime(ctx, open, carried)
	} else {
		err = t.shortPasses(ctx, open)
	}
	if err != nil {
		return nil, err
	}
	// What an interrupted run has spent is not spent again.
	t.start = t.start.Add(-carried)
	if err := t.longPasses(ctx, slices.DeleteFunc(slices.Clone(open), func(u *unit) bool { return !u.searched() })); err != nil {
		return nil, err
	}
	t.reserved = 0
	if err := t.rangePasses(ctx, ranges); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(t.units))
	for i, u := range t.units {
		outcomes[i] = u.outcome()
	}
	return outcomes, fileio.WriteJSON(t.skipsPath(), t.skips)
}

// capped is as much of an allowance as the problem's own budget has left. A pass can run a little over.
func (t *Tuner) capped(u *unit, allowance time.Duration) time.Duration {
	if t.ProblemBudget == 0 {
		return allowance
	}
	return min(allowance, t.ProblemBudget*95/100-u.Spent)
}

// least is the time of the shortest pass, without the overhead.
func (u *unit) least() time.Duration {
	call := u.estimate.Call
	if u.Seconds > 0 {
		call = time.Duration(u.Seconds * float64(time.Second))
	}
	return u.estimate.Setup + leastCalls*call
}

func (t *Tuner) skip(u *unit, format string, args ...any) {
	u.skipped = fmt.Sprintf(format, args...)
	t.skips[u.key] = skip{u.skipped, t.Budget}
}

// bargains are the problems with the most calls for the cost of their pass, up to a third of the budget, and that cost.
// They would come last or never, although small problems gain the most.
func (t *Tuner) bargains(queue []*unit) (chosen map[*unit]bool, cost time.Duration) {
	yield := func(u *unit) float64 { return float64(u.Calls) / (u.least() + overhead).Seconds() }
	chosen = map[*unit]bool{}
	for _, u := range slices.SortedStableFunc(slices.Values(queue), func(a, b *unit) int { return cmp.Compare(yield(b), yield(a)) }) {
		if more := cost + u.least() + overhead; more <= t.Budget/3 {
			chosen[u], cost = true, more
		}
	}
	return chosen, cost
}

func (t *Tuner) shortPasses(ctx context.Context, open []*unit) error {
	var queue []*unit
	var needed time.Duration
	for _, u := range open {
		if !u.searched() {
			queue = append(queue, u)
		}
		if !u.searched() && u.least() <= t.Budget {
			needed += u.least() + overhead
		}
	}
	t.passes.Add(int64(len(open) - len(queue)))
	// Where not all will fit, a few giants must not take the whole budget from the rest.
	most := t.Budget
	if needed > t.Budget && len(queue) > 1 {
		most = max(t.Budget/4, min(t.Budget, 5*time.Second))
	}
	bargains, reserve := t.bargains(queue)
	for i, u := range queue {
		least := u.least()
		// A bargain may use whatever is left, and the others must leave the bargains their time.
		room := t.left() - reserve
		if bargains[u] {
			room, reserve = t.left(), reserve-least-overhead
		}
		// Half of what the shortest passes leave over is shared equally; the long passes get the rest.
		spare := max(0, t.left()-needed-max(0, t.Budget-t.reserved-needed)/2) / time.Duration(len(queue)-i)
		if least <= t.Budget {
			needed -= least + overhead
		}
		switch {
		case least > most:
			t.skip(u, tooBig, t.Budget)
		case least > room && len(queue) > 1:
			t.skip(u, ranOut, t.Budget)
		default:
			if err := t.pass(ctx, u, t.capped(u, least+overhead+spare), true); err != nil {
				return err
			}
			t.Log.Stepf("tune: %d/%d %s: %s", i+1, len(queue), u.Problem, u.summary())
		}
		t.passes.Add(1)
	}
	return nil
}

func (t *Tuner) longPasses(ctx context.Context, open []*unit) error {
	weight := (*unit).programTime
	slices.SortStableFunc(open, mostTimeFirst)
	share := func(u *unit, total float64) time.Duration {
		return t.capped(u, time.Duration(float64(t.left())*weight(u)/total))
	}
	worthwhile := func(u *unit, total float64) bool { return share(u, total) > 2*(u.least()+overhead) }
	for i, u := range open {
		// The time left is divided among as many of the heaviest as get a share that is of any use.
		total := weight(u)
		for _, later := range open[i+1:] {
			if !later.Settled && !worthwhile(later, total+weight(later)) {
				break
			} else if !later.Settled {
				total += weight(later)
			}
		}
		if !u.Settled && worthwhile(u, total) {
			if err := t.pass(ctx, u, share(u, total), false); err != nil {
				return err
			}
			t.Log.Stepf("tune: further %s: %s", u.Problem, u.summary())
		}
		u.finish(t.Budget)
		if err := t.save(u); err != nil {
			return err
		}
		t.passes.Add(1)
	}
	return nil
}

// pass searches one problem for about so long, and saves what it found.
func (t *Tuner) pass(ctx context.Context, u *unit, allowance time.Duration, short bool) error {
	// Estimates can be far out, with a slow reference above all; the budget holds regardless.
	limited, cancel := context.WithTimeout(ctx, max(t.left()+t.reserved, 0)+t.Budget/10+10*time.Second)
	defer cancel()
	start := time.Now()
	result, err := t.search(limited, u, start.Add(allowance), short)
	var unusable *unusableError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errTooSlow):
		t.skip(u, tooBig, t.Budget)
		return nil
	case errors.As(err, &unusable):
		u.skipped = unusable.Error()
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", u.Problem, err)
	}
	u.Result = result
	u.Spent += time.Since(start)
	return t.save(u)
}

func (u *unit) summary() string {
	switch {
	case u.Winner != nil && u.Range != nil && u.Winner.Low > u.Range.Low:
		return fmt.Sprintf("%.2fx, but only from %d (%s)", u.Winner.Speedup.Median, u.Winner.Low, u.Winner.ID)
	case u.Winner != nil:
		return fmt.Sprintf("%.2fx after %d candidates (%s)", u.Winner.Speedup.Median, max(u.Screened, len(u.Trials)), u.Winner.ID)
	case u.searched():
		return fmt.Sprintf("the reference stays after %d candidates: %s", max(u.Screened, len(u.Trials)), u.Reason)
	}
	return "skipped: " + u.skipped
}
