package budget

import (
	"cmp"
	"slices"
	"time"
)

// Turn is a problem's place in the first round. It gives the problem's allowance for the time that is left by then.
type Turn func(left time.Duration) Allowance

// ShareEqually plans the first round where the weights are only estimates. Each problem gets its shortest pass. Half of
// what that leaves of the available time is shared equally, and the other half waits for the long passes.
func (b Budget) ShareEqually(queue []Problem, available time.Duration) []Turn {
	needed := b.timeNeeded(queue)
	// Where not all will fit, a few huge problems must not take the whole budget.
	limit := b.Total
	if needed[0] > b.Total && len(queue) > 1 {
		limit = max(b.Total/4, min(b.Total, 5*time.Second))
	}
	promised := b.cheapFrequentProblems(queue)
	owed := sumsFrom(promised)
	turns := make([]Turn, len(queue))
	for i, p := range queue {
		turns[i] = func(left time.Duration) Allowance {
			switch {
			case p.minDeviceTime() > limit:
				return Allowance{Skip: TooBig}
			case len(queue) > 1 && !fits(p, left, promised[i], owed[i+1]):
				return Allowance{Skip: RanOut}
			}
			forLongPasses := max(0, available-needed[i]) / 2
			spare := max(0, left-needed[i]-forLongPasses) / time.Duration(len(queue)-i)
			return Allowance{Time: b.capped(p, p.minPassTime()+spare)}
		}
	}
	return turns
}

// timeNeeded is, for each place in a queue, the time for the shortest passes from there on.
func (b Budget) timeNeeded(queue []Problem) []time.Duration {
	times := make([]time.Duration, len(queue))
	for i, p := range queue {
		if p.minDeviceTime() <= b.Total {
			times[i] = p.minPassTime()
		}
	}
	return sumsFrom(times)
}

// cheapFrequentProblems promises a shortest pass to the problems with the most calls for its cost, up to a third of the
// budget. By weight they would come last or never, although small problems gain the most.
func (b Budget) cheapFrequentProblems(queue []Problem) []time.Duration {
	order := make([]int, len(queue))
	for i := range order {
		order[i] = i
	}
	yield := func(i int) float64 { return float64(queue[i].Calls) / queue[i].minPassTime().Seconds() }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(yield(j), yield(i)) })
	promised := make([]time.Duration, len(queue))
	left := b.Total / 3
	for _, i := range order {
		if cost := queue[i].minPassTime(); cost <= left {
			promised[i] = cost
			left -= cost
		}
	}
	return promised
}

// ShareByWeight plans the first round where the weights were recorded. Each problem takes all of its share before the
// next starts, so that a long tail of light ones cannot leave the heavy ones short.
func (b Budget) ShareByWeight(queue []Problem, available time.Duration) []Turn {
	promised := weightedShares(queue, available)
	owed := sumsFrom(promised)
	turns := make([]Turn, len(queue))
	for i, p := range queue {
		turns[i] = func(left time.Duration) Allowance {
			switch {
			case p.minDeviceTime() > b.Total:
				return Allowance{Skip: TooBig}
			case i > 0 && !fits(p, left, promised[i], owed[i+1]):
				return Allowance{Skip: RanOut}
			}
			allowance := max(p.minPassTime(), min(promised[i], left-owed[i+1]))
			return Allowance{Time: b.capped(p, allowance), minRest: 2 * p.minPassTime()}
		}
	}
	return turns
}

// weightedShares divides two thirds of the time by weight. The rest pays for the shortest pass of problems whose share
// would not, as far as it goes.
func weightedShares(queue []Problem, available time.Duration) []time.Duration {
	shares := make([]time.Duration, len(queue))
	total := totalWeight(queue)
	left := available
	for i, p := range queue {
		if share := time.Duration(float64(available*2/3) * p.Weight / total); share >= p.minPassTime() {
			shares[i] = share
			left -= share
		}
	}
	for i, p := range queue {
		if shares[i] == 0 && p.minPassTime() <= left {
			shares[i] = p.minPassTime()
			left -= shares[i]
		}
	}
	return shares
}

// fits reports whether there is time for a problem. One that was promised none must leave what is owed to later ones.
func fits(p Problem, left, promised, owed time.Duration) bool {
	if promised == 0 {
		left -= owed
	}
	return p.minDeviceTime() <= left
}

// sumsFrom gives the sum of the times from each index on, and a last 0.
func sumsFrom(times []time.Duration) []time.Duration {
	sums := make([]time.Duration, len(times)+1)
	for i, t := range slices.Backward(times) {
		sums[i] = t + sums[i+1]
	}
	return sums
}
