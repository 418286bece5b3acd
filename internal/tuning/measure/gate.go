package measure

import (
	"math"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"
)

// FalseAlarmRate bounds the chance that noise alone fails a gate, even at a margin of 1.
const FalseAlarmRate = 0.05

const (
	// gateLooks allows for testing a problem again after each visit: each test is a chance of a false alarm.
	gateLooks = 10
	// After closeTime for each problem, only a loss beyond clearLoss of the margin is worth more visits.
	closeTime = 500 * time.Millisecond
	clearLoss = 0.95
	// The visits end after gateTime, and gateTimeEach for each problem.
	gateTime     = time.Minute
	gateTimeEach = 4 * time.Second
)

// GateVisit is the rule for one visit of a gate.
func GateVisit(p Pairs, elapsed time.Duration) bool {
	return p.Len() >= 10 || p.Len() >= 2 && p.Len()%2 == 0 && elapsed > 200*time.Millisecond
}

// Gate times an old library against a new one on n problems, until it is clear for each whether the new one keeps
// margin of the old one's speed. visit gives some visits for each problem that it is given, or none for one that cannot
// be timed; the change of that is then the zero Interval. The upper ends hold for all problems together.
func Gate(n int, margin float64, visit func(problems []int) ([]Visits, error)) ([]Interval, error) {
	strict := 1 - 2*FalseAlarmRate/float64(max(1, n)*gateLooks)
	changes, ratios := make([]Interval, n), make([][]float64, n)
	open := make([]int, n)
	for i := range open {
		open[i] = i
	}
	for start := time.Now(); len(open) > 0; {
		found, err := visit(open)
		if err != nil {
			return nil, err
		}
		elapsed := time.Since(start)
		var undecided []int
		for at, i := range open {
			if len(found[at]) == 0 {
				changes[i] = Interval{}
				continue
			}
			for _, p := range found[at] {
				ratios[i] = append(ratios[i], p.fastestRatio())
			}
			changes[i] = Summary(ratios[i])
			changes[i].High = upperBound(ratios[i], strict)
			if needsVisits(changes[i], margin, elapsed, n) {
				undecided = append(undecided, i)
			} else if math.IsInf(changes[i].High, 1) { // It has passed, and no alarm rests on this end.
				changes[i].High = slices.Max(ratios[i])
			}
		}
		open = undecided
	}
	return changes, nil
}

// fastestRatio compares the two sides at their best. Other work only ever adds time, and on a busy machine it does so
// to most samples.
func (p Pairs) fastestRatio() float64 { return slices.Min(p.Old) / slices.Min(p.New) }

func upperBound(samples []float64, confidence float64) float64 {
	return benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds), confidence).Hi
}

func needsVisits(change Interval, margin float64, elapsed time.Duration, problems int) bool {
	n := time.Duration(problems)
	switch {
	case change.Low >= margin || change.High < margin:
		return false
	case change.Low == 0 || change.Median < margin && math.IsInf(change.High, 1): // There are too few for a verdict.
		return true
	case change.Median >= margin && change.Low >= clearLoss*margin:
		return elapsed < n*closeTime
	}
	return elapsed < gateTime+n*gateTimeEach
}
