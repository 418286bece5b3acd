package gemm

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
)

// Scalar is alpha or beta. In JSON a value that is not finite is null.
type Scalar float64

// Finite reports whether s is neither NaN nor infinite.
func (s Scalar) Finite() bool { return !math.IsNaN(float64(s)) && !math.IsInf(float64(s), 0) }

// MarshalJSON implements json.Marshaler.
func (s Scalar) MarshalJSON() ([]byte, error) {
	if !s.Finite() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(s))
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	*s = Scalar(math.NaN()) // null leaves it so
	return json.Unmarshal(data, (*float64)(s))
}

// ClassOf is the class of a beta with the given real and imaginary parts.
func ClassOf(re, im Scalar) BetaClass {
	switch {
	case re == 0 && im == 0:
		return BetaZero
	case re == 1 && im == 0:
		return BetaOne
	}
	return BetaOther
}

// Job is a problem as a program uses it: how often, and with the scalars of its first call.
type Job struct {
	Problem
	// Atomics is the strictest mode among the calls.
	Atomics   Atomics `json:"atomics,omitempty"`
	Callers   Callers `json:"callers,omitempty"`
	Alpha     Scalar  `json:"alpha"`
	Beta      Scalar  `json:"beta"`
	AlphaImag Scalar  `json:"alpha_imag,omitempty"`
	BetaImag  Scalar  `json:"beta_imag,omitempty"`
	Calls     int64   `json:"calls"`
	// RecordedSeconds is how much of the recorded run's wall time the calls took, or 0 where the log does not say.
	RecordedSeconds float64 `json:"recorded_seconds,omitempty"`
	// RecordedThreads are those that the BLAS was allowed for it, or 0 where they are the whole run's.
	RecordedThreads int `json:"recorded_threads,omitempty"`
}

// Add takes in further calls of the same problem. The count stops at the largest int64.
func (j *Job) Add(more *Job) {
	j.Calls += min(more.Calls, math.MaxInt64-j.Calls)
	j.RecordedSeconds += more.RecordedSeconds
	j.Atomics = j.Atomics.stricter(more.Atomics)
	j.Callers |= more.Callers
}

// Weight is the job's share of the work before anything is timed.
func (j Job) Weight() float64 { return j.Flops() * float64(j.Calls) }

// TimingScalars are the real scalars to run the job with. Values that would skip the product or fill C
// with NaN give way to ordinary ones of the same class.
func (j Job) TimingScalars() (alpha, beta float64) {
	alpha, beta = float64(j.Alpha), float64(j.Beta)
	if !j.Alpha.Finite() || alpha == 0 {
		alpha = 1
	}
	if !j.Beta.Finite() || ClassOf(j.Beta, 0) != j.BetaClass {
		beta = 0.5
	}
	return alpha, beta
}

// HeavierFirst orders jobs by falling weight, and equal weights the same way in every run.
func HeavierFirst(a, b Job) int {
	if c := cmp.Compare(b.Weight(), a.Weight()); c != 0 {
		return c
	}
	return cmp.Compare(a.ID(), b.ID())
}

// Sum folds jobs of one problem into one, heaviest first.
func Sum(jobs []Job) []Job {
	index := make(map[Problem]int, len(jobs))
	sums := make([]Job, 0, len(jobs))
	for _, j := range jobs {
		if i, seen := index[j.Problem]; seen {
			sums[i].Add(&j)
			continue
		}
		index[j.Problem] = len(sums)
		sums = append(sums, j)
	}
	// Equal weights are common, and an ID is too slow to make for every comparison.
	ids, order := make([]string, len(sums)), make([]int, len(sums))
	for i, j := range sums {
		ids[i], order[i] = j.ID(), i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(sums[b].Weight(), sums[a].Weight()), cmp.Compare(ids[a], ids[b]))
	})
	sorted := make([]Job, len(sums))
	for place, i := range order {
		sorted[place] = sums[i]
	}
	return sorted
}
