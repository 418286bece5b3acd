package measure

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

// visitsOf has a visit of twenty like pairs for each speed-up.
func visitsOf(speedups ...float64) (v Visits) {
	for _, s := range speedups {
		v = append(v, Pairs{slices.Repeat([]float64{s}, 20), slices.Repeat([]float64{1}, 20)})
	}
	return v
}

func TestTheIntervalOfVisits(t *testing.T) {
	steady := slices.Repeat([]float64{2}, 40)
	strays, shifted := slices.Clone(steady), slices.Clone(steady)
	for i := range 8 {
		strays[5*i], shifted[i] = 3, 3
	}
	// level takes the difference in pace out of visits.
	level := func(speedups []float64) (v Visits) {
		for i, s := range speedups {
			tuned := (1 + float64(i%7)/1000) / math.Sqrt(s)
			v = append(v, Pairs{[]float64{s * tuned}, []float64{tuned}})
		}
		return v
	}
	for _, tc := range []struct {
		name   string
		visits Visits
		want   Interval
	}{
		{"many pairs do not outvote one of few visits", visitsOf(2, 2, 2, 2, 3), Interval{2, 2, 3}},
		{"six visits span theirs", visitsOf(1, 2, 2, 2, 2, 4), Interval{2, 1, 4}},
		{"stray visits do not count", level(strays), Interval{2, 2, 2}},
		{"unless the machine was slow in them", visitsOf(strays...), Interval{2, 2, 3}},
		{"or they came in a row", level(shifted), Interval{2, 2, 3}},
	} {
		if got := tc.visits.Speedup(); math.Abs(got.Median-tc.want.Median)+math.Abs(got.Low-tc.want.Low)+math.Abs(got.High-tc.want.High) > 1e-9 {
			t.Errorf("%s: got %+v, want %+v", tc.name, got, tc.want)
		}
	}
}

func TestSplit(t *testing.T) {
	visits := visitsOf(1, 2, 3)
	all, lengths := visits.Join()
	if got := all.Split(lengths); !reflect.DeepEqual(got, visits) {
		t.Errorf("got %v", got)
	}
	// Stored timings need not tell of visits.
	for _, lengths := range [][]int{nil, {20, 20}, {61}, {-1, 61}, {0, 60}} {
		if got := all.Split(lengths); len(got) != 1 || got.Speedup() != all.Speedup() {
			t.Errorf("%v: got %v, want one visit", lengths, got)
		}
	}
}
