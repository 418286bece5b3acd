// Package search decides which candidate to try next. It does no I/O, and sees only candidates and their scores.
//
// It starts from seeds, then changes one parameter of the best candidate at a time, first those that have paid.
// Between such steps it advances the best of other families, so that a poor first showing is not final.
package search

import (
	"math"
	"slices"
	"strconv"
)

// Axis is one parameter with the values that it may take.
type Axis struct {
	Name   string
	Values []string
	// Weight is how much the parameter tends to matter; the search changes it in proportion. 0 counts as 1.
	Weight float64
}

// Space is every combination of its axes' values.
type Space []Axis

// Point is a place in a space: an index for each axis.
type Point []int

// Candidate gives each parameter its value by name, so it has a meaning outside one space.
type Candidate map[string]string

// Size is the number of points.
func (s Space) Size() float64 {
	size := 1.0
	for _, axis := range s {
		size *= float64(len(axis.Values))
	}
	return size
}

// Candidate names a point's values.
func (s Space) Candidate(p Point) Candidate {
	c := make(Candidate, len(s))
	for i, axis := range s {
		c[axis.Name] = axis.Values[p[i]]
	}
	return c
}

// Nearest is the point closest to a wish: each value itself, else the nearest number, else the axis's first value.
func (s Space) Nearest(wish Candidate) Point {
	p := make(Point, len(s))
	for i, axis := range s {
		if p[i] = slices.Index(axis.Values, wish[axis.Name]); p[i] >= 0 {
			continue
		}
		p[i] = 0
		want, err := strconv.ParseFloat(wish[axis.Name], 64)
		for j, gap := 0, math.Inf(1); err == nil && j < len(axis.Values); j++ {
			if v, err := strconv.ParseFloat(axis.Values[j], 64); err == nil && math.Abs(v-want) < gap {
				p[i], gap = j, math.Abs(v-want)
			}
		}
	}
	return p
}

// Holds reports whether the point is in the space.
func (s Space) Holds(p Point) bool {
	for i := range min(len(s), len(p)) {
		if p[i] < 0 || p[i] >= len(s[i].Values) {
			return false
		}
	}
	return len(p) == len(s)
}

// Guide is a back end's knowledge of one problem.
type Guide interface {
	// Seeds are the candidates to start with, best first. They need not lie in the space.
	Seeds() []Candidate
	// Assess judges a candidate without running it. It reports false for one that cannot work.
	Assess(Candidate) (Assessment, bool)
}

// Assessment is what is known of a candidate before it runs.
type Assessment struct {
	// ID is the same for candidates that run the same code in the same way. People read it.
	ID string
	// Family is the same for candidates that small steps lead between.
	Family string
	// Code is the same for candidates that launch one kernel in different ways, and Build says that it has to be
	// compiled. Only a Sweep looks at these.
	Code  string
	Build bool
	// Cost is a rough guess at the time, in any unit.
	Cost float64
}

// FailureKind is a way in which a candidate fails.
type FailureKind string

// The kinds of failure.
const (
	NoCompile FailureKind = "did not compile"
	Refused   FailureKind = "was refused"
	Crashed   FailureKind = "crashed"
	Hung      FailureKind = "hung"
	Wrong     FailureKind = "gave a wrong result"
)

// Failure is a result, not a reason to stop: it costs that candidate alone.
type Failure struct {
	Kind   FailureKind `json:"kind"`
	Reason string      `json:"reason"`
}

func (f *Failure) Error() string { return string(f.Kind) + ": " + f.Reason }

// Trial is a candidate that was tried.
type Trial struct {
	ID    string `json:"id"`
	Point Point  `json:"point"`
	// Moved is the parameter whose change led here, or "" for a seed.
	Moved string `json:"moved,omitempty"`
	// Score is its speed, on a scale that the trials of one problem share. It is 0 after a failure.
	Score   float64  `json:"score"`
	Failure *Failure `json:"failure,omitempty"`
	// Barred says why a candidate that works may not win. Its neighbours may.
	Barred string `json:"barred,omitempty"`
}
