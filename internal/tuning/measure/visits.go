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
		v, rest = append(v, Pairs{rest.Old[:n], rest.New[:n]}), Pairs{rest.Old[n:], rest.New[n:]}
	}
	if rest.Len() > 0 {
		return Visits{p}
	}
	return v
}

// Join undoes Split.
func (v Visits) Join() (all Pairs, lengths []int) {
	for _, p := range v {
		all.Old, all.New, lengths = append(all.Old, p.Old...), append(all.New, p.New...), append(lengths, p.Len())
	}
	return all, lengths
}

// Speedup is the median of the visits' own. Where they are too few for an interval, it is that of all pairs, and its
// interval takes in every visit's.
func (v Visits) Speedup() Interval {
	readings := make([]reading, len(v))
	for i, p := range v {
		readings[i] = read(p)
	}
	if len(v) >= MinPairs {
		return summarizeVisits(readings)
	}
	all, _ := v.Join()
	return all.Speedup().holding(speedups(readings)...)
}

// reading is what one visit says. pace is the product of the rivals' times, so that it favours neither.
type reading struct{ speedup, pace float64 }

func read(p Pairs) reading { return reading{p.Speedup().Median, Median(p.Old) * Median(p.New)} }

func speedups(readings []reading) (all []float64) {
	for _, r := range readings {
		all = append(all, r.speedup)
	}
	return all
}

// summarizeVisits takes readings in the order of their time. A neighbour on a core's other thread slows the rivals unequally,
// for minutes on end, and the next run may meet it more or less. So the interval takes in each third of the time, and
// the quarters in which the machine was fastest and slowest.
func summarizeVisits(readings []reading) Interval {
	byTime := speedups(readings)
	byPace := speedups(slices.SortedStableFunc(slices.Values(readings), func(a, b reading) int { return cmp.Compare(a.pace, b.pace) }))
	n := len(readings)
	third, quarter := n/3, max(3, n/4)
	return Summary(byTime).holding(Median(byTime[:third]), Median(byTime[third:n-third]), Median(byTime[n-third:]),
		Median(byPace[:quarter]), Median(byPace[n-quarter:]))
}

func (s Interval) holding(values ...float64) Interval {
	return Interval{s.Median, min(s.Low, slices.Min(values)), max(s.High, slices.Max(values))}
}
