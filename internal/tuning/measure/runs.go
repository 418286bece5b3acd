package measure

import (
	"slices"
	"time"
)

const (
	// runConfidence is above Confidence because UntilClear tests the interval several times, and each test can err.
	runConfidence = 0.999
	// runPrecision is how far a clear answer's interval may reach to either side, up to settledPairs.
	runPrecision = 1.05
	settledPairs = 14
	maxRunPairs  = 60
)

// stops are the numbers of pairs at which UntilClear may stop. They are even, so that each side has gone first equally often.
var stops = []int{MinPairs, 8, 10, settledPairs, 20, 28, 40}

// RunSpeedup is the speed-up of whole runs that were taken under UntilClear.
func (p Pairs) RunSpeedup() Interval { return p.MeanSpeedup(runConfidence) }

// UntilClear takes pairs of whole runs until they show a gain, a loss, or that there is neither, or until time is up.
func UntilClear(limit time.Duration) Rule {
	return func(p Pairs, elapsed time.Duration) bool {
		n := p.Len()
		if elapsed > limit || n >= maxRunPairs {
			return true
		}
		if !slices.Contains(stops, n) {
			return false
		}
		s := p.RunSpeedup()
		if s.Wins() || s.Loses() {
			return s.High <= s.Median*runPrecision || n >= settledPairs
		}
		return s.Low > 1/MinGain && s.High < MinGain
	}
}

// UntilLikely takes a few pairs of whole runs, to tell whether there is a gain. It guides a search, and proves nothing.
func UntilLikely(limit time.Duration) Rule {
	const minPairs, maxPairs = 4, 12
	return func(p Pairs, elapsed time.Duration) bool {
		s := p.MeanSpeedup(Confidence)
		return elapsed > limit || p.Len() >= maxPairs || p.Len() >= minPairs && (s.Wins() || s.High < MinGain)
	}
}
