package measure

import "slices"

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
	medians := make([]float64, len(v))
	for i, p := range v {
		medians[i] = p.Speedup().Median
	}
	if len(v) >= MinPairs {
		return overTime(medians)
	}
	all, _ := v.Join()
	return all.Speedup().holding(medians...)
}

// overTime summarizes samples that came in this order. A neighbour's load can shift them all for a while, so the
// interval takes in the median of each third.
func overTime(samples []float64) Interval {
	n := len(samples)
	return Summary(samples).holding(Median(samples[:n/3]), Median(samples[n/3:n-n/3]), Median(samples[n-n/3:]))
}

func (s Interval) holding(values ...float64) Interval {
	return Interval{s.Median, min(s.Low, slices.Min(values)), max(s.High, slices.Max(values))}
}
