package analyze

import (
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

func TestSpeedupOf(t *testing.T) {
	ones := []float64{1, 1, 1, 1, 1, 1}
	noisy, behind := []float64{0.9, 1.1, 1.25, 1.25, 1.5, 1.75}, []float64{0.7, 0.7, 0.75, 0.75, 0.8, 0.8}
	for _, tc := range []struct {
		name   string
		status gemm.Status
		ratios []float64
		want   measure.Interval
	}{
		{"a tuned kernel counts as measured", gemm.Tuned, noisy, measure.Interval{Median: 1.25, Low: 0.9, High: 1.75}},
		{"the reference cannot beat itself", gemm.Reference, noisy, measure.Interval{Median: 1, Low: 0.9, High: 1.75}},
		{"a sure loss stands", gemm.Reference, behind, measure.Interval{Median: 0.75, Low: 0.7, High: 0.8}},
	} {
		if got := speedupOf(tc.status, measure.Visits{{Old: tc.ratios, New: ones}}); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", tc.name, got, tc.want)
		}
	}
}
