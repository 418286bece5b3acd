package gemm

import (
	"cmp"
	"fmt"
	"slices"
)

// Dimension is one of a problem's three sizes.
type Dimension string

// Dimensions are in the order of m, n and k.
var Dimensions = []Dimension{"m", "n", "k"}

func (p *Problem) size(d Dimension) *int64 {
	switch d {
	case "m":
		return &p.M
	case "n":
		return &p.N
	case "k":
		return &p.K
	}
	panic("no dimension " + d)
}

// Size is the problem's size in one dimension.
func (p Problem) Size(d Dimension) int64 { return *p.size(d) }

// Resized is the problem as a program makes it at another size: leading dimensions and strides that leave no gap follow
// the size, and the others stay.
func (p Problem) Resized(d Dimension, size int64) Problem {
	q := p
	*q.size(d) = size
	q = q.withTiedSizes(d)
	follow := func(ld, stride *int64, before, after Matrix) {
		if *ld == before.Rows {
			*ld = after.Rows
		}
		if *stride == before.LD*before.Cols {
			*stride = *ld * after.Cols
		}
	}
	follow(&q.LDA, &q.StrideA, p.A(), q.A())
	follow(&q.LDB, &q.StrideB, p.B(), q.B())
	follow(&q.LDC, &q.StrideC, p.C(), q.C())
	follow(&q.LDD, &q.StrideD, p.D(), q.D())
	return q
}

// Range is the problems that differ from Top in one dimension alone, down to Low.
type Range struct {
	Top   Problem   `json:"top"`
	Along Dimension `json:"along"`
	Low   int64     `json:"low"`
}

// High is the largest size.
func (r Range) High() int64 { return r.Top.Size(r.Along) }

// Count is the number of sizes.
func (r Range) Count() int64 { return r.High() - r.Low + 1 }

// At is the range's problem of one size.
func (r Range) At(size int64) Problem { return r.Top.Resized(r.Along, size) }

// Holds reports whether a problem is one of the range's.
func (r Range) Holds(p Problem) bool {
	size := p.Size(r.Along)
	return p.Kind == r.Top.Kind && size >= r.Low && size <= r.High() && r.At(size) == p
}

func (r Range) String() string { return fmt.Sprintf("%s, %s from %d", r.Top, r.Along, r.Low) }

// MaxRangeSize is the largest size that a range reaches.
const MaxRangeSize = 8192

// SeriesAlong parts jobs into those that differ in one dimension alone, each in rising order.
func SeriesAlong(jobs []Job, d Dimension) (all [][]Job) {
	var keys []Problem
	groups := map[Problem][]Job{}
	for _, j := range jobs {
		key := j.Packed().Resized(d, 1).Packed()
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], j)
	}
	for _, key := range keys {
		all = append(all, seriesOf(groups[key], d)...)
	}
	return all
}

// seriesOf splits a group into series whose leading dimensions and strides follow the size in the same way.
func seriesOf(group []Job, d Dimension) (all [][]Job) {
	slices.SortFunc(group, func(a, b Job) int { return cmp.Compare(a.Size(d), b.Size(d)) })
	// The smallest member tells a fixed leading dimension from one that follows; the largest may fill it.
	index := map[Problem]int{}
	for _, j := range group {
		key := j.Resized(d, 1)
		i, found := index[key]
		if !found {
			i = slices.IndexFunc(all, func(series []Job) bool { return series[0].Resized(d, j.Size(d)) == j.Problem })
		}
		if i < 0 {
			i = len(all)
			index[key] = i
			all = append(all, nil)
		}
		all[i] = append(all[i], j)
	}
	return all
}
