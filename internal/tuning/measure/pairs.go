// Package measure times two kernels and decides whether one beats the other.
//
// They take turns, so drift in the clock or the load costs both alike, and only ratios within a pair count.
// A gap smaller than the noise is a tie. Choosing what to time is left to package search.
package measure

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is that of every interval.
const Confidence = 0.95

// MinPairs is the least number of pairs that gives an interval at that confidence.
const MinPairs = 6

// Pairs are seconds a call. Samples at one index were taken one right after the other.
type Pairs struct{ Old, New []float64 }

// Interval is a median with its confidence interval. Below MinPairs it is 0 to infinity.
type Interval struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Len is the number of pairs.
func (p Pairs) Len() int { return len(p.Old) }

// Ratios are the speed-ups of New over Old, pair by pair.
func (p Pairs) Ratios() []float64 {
	ratios := make([]float64, p.Len())
	for i := range ratios {
		ratios[i] = p.Old[i] / p.New[i]
	}
	return ratios
}

// Speedup is how many times as fast New is. It assumes nothing about the shape of the noise.
func (p Pairs) Speedup() Interval { return Summary(p.Ratios()) }

// Ahead is the share of pairs in which New was the faster.
func (p Pairs) Ahead() float64 {
	ahead := slices.DeleteFunc(p.Ratios(), func(r float64) bool { return r <= 1 })
	return float64(len(ahead)) / float64(p.Len())
}

// Median is the middle of samples, of which there must be some.
func Median(samples []float64) float64 { return Summary(samples).Median }

// Summary is the middle of samples with its interval.
func Summary(samples []float64) Interval {
	s := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds), Confidence)
	return Interval{s.Center, math.Max(s.Lo, 0), s.Hi}
}

// MeanSpeedup is the geometric mean of the ratios, with Student's interval. It suits a few long samples, such as whole
// runs of a program, of which a rank interval would need many more. After one pair the interval is 0 to infinity.
func (p Pairs) MeanSpeedup(confidence float64) Interval {
	logs := p.Ratios()
	for i, ratio := range logs {
		logs[i] = math.Log(ratio)
	}
	s := benchmath.AssumeNormal.Summary(benchmath.NewSample(logs, &benchmath.DefaultThresholds), confidence)
	return Interval{math.Exp(s.Center), math.Exp(s.Lo), math.Exp(s.Hi)}
}
