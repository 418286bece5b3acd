// Package search decides which candidate to try next. It does no I/O, and sees only candidates and their scores.
//
// It starts from seeds, then changes one parameter of the best candidate at a time, first those that have gained.
// Between such steps it advances the best of other families, so that one slow trial does not rule a family out.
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

// Nearest is the point closest to a candidate, which need not lie in the space.
func (s Space) Nearest(c Candidate) Point {
	p := make(Point, len(s))
	for i, axis := range s {
		p[i] = axis.nearest(c[axis.Name])
	}
	return p
}

// nearest is the index of a value itself, else that of the nearest number, else 0.
func (a Axis) nearest(value string) (index int) {
	if i := slices.Index(a.Values, value); i >= 0 {
		return i
	}
	want, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return 0
	}
	gap := math.Inf(1)
	for i, text := range a.Values {
		if v, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(v-want) < gap {
			index, gap = i, math.Abs(v-want)
		}
	}
	return index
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
	// Family is the same for candidates that a few changes of one parameter connect.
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
	// Barred says why a candidate that works may not win. The search still tries its neighbours.
	Barred string `json:"barred,omitempty"`
}
