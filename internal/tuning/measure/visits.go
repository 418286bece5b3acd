package measure

import (
	"cmp"
	"slices"
)

// Visits are pairs by the occasion on which they were taken. The pairs of one visit share their buffers and the
// machine's load, so they agree with each other far better than with the next run. Only visits count as independent.
type Visits []Pairs

// Split cuts pairs into visits of the given lengths. Where those do not add up, all pairs are one visit.
func (p Pairs) Split(lengths []int) (v Visits) {
	rest := p
	for _, n := range lengths {
		if n < 1 || n > rest.Len() {
			return Visits{p}
		}
		v = append(v, Pairs{rest.Old[:n], rest.New[:n]})
		rest = Pairs{rest.Old[n:], rest.New[n:]}
	}
	if rest.Len() > 0 {
		return Visits{p}
	}
	return v
}

// Join undoes Split.
func (v Visits) Join() (all Pairs, lengths []int) {
	for _, p := range v {
		all.Old, all.New = append(all.Old, p.Old...), append(all.New, p.New...)
		lengths = append(lengths, p.Len())
	}
	return all, lengths
}

// Speedup is the median of the visits' own. Where they are too few for an interval, it is that of all pairs, and its
// interval takes in every visit's.
func (v Visits) Speedup() Interval {
	visits := make([]visitSummary, len(v))
	for i, p := range v {
		visits[i] = summarizeVisit(p)
	}
	if len(v) >= MinPairs {
		return summarizeVisits(visits)
	}
	all, _ := v.Join()
	return all.Speedup().including(speedups(visits)...)
}

// visitSummary has a visit's median speed-up. pace is the product of both sides' times, so that it favours neither.
type visitSummary struct{ speedup, pace float64 }

func summarizeVisit(p Pairs) visitSummary {
	return visitSummary{p.Speedup().Median, Median(p.Old) * Median(p.New)}
}

func speedups(visits []visitSummary) (all []float64) {
	for _, v := range visits {
		all = append(all, v.speedup)
	}
	return all
}

// summarizeVisits takes visits in the order of their time. A neighbour on a core's other thread slows the two sides unequally,
// for minutes on end, and the next run may meet it more or less. So the interval takes in each third of the time, and
// the quarters in which the machine was fastest and slowest.
func summarizeVisits(visits []visitSummary) Interval {
	byTime := speedups(visits)
	byPace := speedups(slices.SortedStableFunc(slices.Values(visits), func(a, b visitSummary) int { return cmp.Compare(a.pace, b.pace) }))
	n := len(visits)
	third, quarter := n/3, max(3, n/4)
	return Summary(byTime).including(Median(byTime[:third]), Median(byTime[third:n-third]), Median(byTime[n-third:]),
		Median(byPace[:quarter]), Median(byPace[n-quarter:]))
}

func (s Interval) including(values ...float64) Interval {
	return Interval{s.Median, min(s.Low, slices.Min(values)), max(s.High, slices.Max(values))}
}
