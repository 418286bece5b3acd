// Package budget shares the search time of a run among its problems.
//
// It only decides: it reads no clock, runs no kernel and does no I/O. Passes end early or late, so a problem's
// allowance depends on the time that is left when its turn comes. Every queue has its heaviest problem first.
package budget

import (
	"slices"
	"time"
)

const (
	// MinCalls is what one candidate takes: a first sample of it and of the reference, a check, and the fewest pairs.
	MinCalls = 16
	// Overhead is about what a pass costs besides its calls, mostly in compiling.
	Overhead = 400 * time.Millisecond
	// grace is how long work may run past the budget. A run that has no result yet may go on until forFirstResult.
	grace          = 1500 * time.Millisecond
	forFirstResult = 10 * time.Second
)

// Budget is the search time of a run, and the most that one problem may get of it. A PerProblem of 0 is no limit.
type Budget struct{ Total, PerProblem time.Duration }

// Limit is how long after the start a pass or a probe is stopped. Estimates can be far out, above all with a slow reference.
func (b Budget) Limit(anySearched bool) time.Duration {
	if anySearched {
		return b.Total + grace
	}
	return max(b.Total+grace, forFirstResult)
}

// ChargedSetup is the part of the time for building the worker that counts as spent. A small budget pays none.
func (b Budget) ChargedSetup(setup time.Duration) time.Duration {
	return max(0, min(setup, (b.Total-forFirstResult)/2))
}

// Problem is what a problem is worth, and what it costs to search.
type Problem struct {
	// Weight is the program's time in it, in seconds. Recorded says that this was measured, not estimated.
	Weight   float64
	Recorded bool
	Calls    int64
	// Call is the time of one call, Setup that of making and checking the data, and Spent its search time so far.
	Call, Setup, Spent time.Duration
	// Settled says that its search has nothing more to try.
	Settled bool
}

func (p Problem) minDeviceTime() time.Duration { return p.Setup + MinCalls*p.Call }
func (p Problem) minPassTime() time.Duration   { return p.minDeviceTime() + Overhead }

// Skip is why a problem gets no pass, as a format that takes the total budget.
type Skip string

// The reasons for a skip.
const (
	TooBig Skip = "too big for the budget of %s; give a larger --budget"
	RanOut Skip = "the budget of %s ran out before its turn; give a larger --budget"
)

// Allowance is the time for a problem's short pass, or the reason why it gets none.
type Allowance struct {
	Time time.Duration
	Skip Skip
	// minRest is what a long pass needs of Time, to follow at once. It is 0 where long passes wait for their own round.
	minRest time.Duration
}

// Rest is the time for a long pass right after a short one that took so long, or 0.
func (a Allowance) Rest(used time.Duration) time.Duration {
	if a.minRest == 0 || a.Time-used <= a.minRest {
		return 0
	}
	return a.Time - used
}

// capped applies the limit for one problem, less a margin for a pass that ends late.
func (b Budget) capped(p Problem, allowance time.Duration) time.Duration {
	if b.PerProblem == 0 {
		return allowance
	}
	return min(allowance, b.PerProblem*95/100-p.Spent)
}

// LongPass is the time for a long pass of the first problem in a queue, or 0. The time left is divided by weight,
// among as many of the heaviest as then get twice their shortest pass.
func (b Budget) LongPass(queue []Problem, left time.Duration) time.Duration {
	share := func(p Problem, totalWeight float64) time.Duration {
		allowance := b.capped(p, time.Duration(float64(left)*p.Weight/totalWeight))
		if p.Settled || allowance <= 2*p.minPassTime() {
			return 0
		}
		return allowance
	}
	weight := queue[0].Weight
	for _, p := range queue[1:] {
		if share(p, weight+p.Weight) > 0 {
			weight += p.Weight
		} else if !p.Settled {
			break
		}
	}
	return share(queue[0], weight)
}

// AnyRecorded reports whether some weight was measured.
func AnyRecorded(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Recorded })
}

func totalWeight(problems []Problem) (seconds float64) {
	for _, p := range problems {
		seconds += p.Weight
	}
	return seconds
}
