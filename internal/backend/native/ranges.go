package native

import (
	"fmt"
	"maps"

	"gemmtune/internal/backend"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// maxRangeSizes bounds the sizes that ranges add to a library, since each has its own line in the library's table.
const maxRangeSizes = 100_000

// Reach extends a winner from the problem that it won on to the smaller sizes of a range. Only the logic of earlier
// releases has such winners; the tuner now gives a Region.
type Reach struct {
	Along gemm.Dimension
	Low   int64
	// Candidate is fitted to each size anew, as it was for the sizes that it was tried on.
	Candidate search.Candidate
}

// Range is that of a winner for top.
func (r Reach) Range(top gemm.Problem) gemm.Range {
	return gemm.Range{Top: top, Along: r.Along, Low: r.Low}
}

// dropRanges removes the ranges that are not wanted, or that hold a size which has since been searched by itself.
func (c *Core[P]) dropRanges(l Logic[P], outcomes []backend.Outcome) {
	searched := map[gemm.Problem]bool{}
	for _, o := range outcomes {
		searched[o.Problem] = o.Status != gemm.Skipped
	}
	for _, winners := range l {
		maps.DeleteFunc(winners, func(top gemm.Problem, w Winner[P]) bool {
			if w.Reach == nil {
				return false
			}
			r := w.Reach.Range(top)
			for size := r.Low; size <= r.High(); size++ {
				if c.NoRanges || searched[r.At(size)] {
					return true
				}
			}
			return false
		})
	}
}

// Between gives the ranges' winners for each of their sizes that has no winner of its own. The tops are among them.
func (c *Core[P]) Between(l Logic[P]) (Logic[P], error) {
	between, count := Logic[P]{}, int64(0)
	for _, kind := range l.Kinds() {
		between[kind] = map[gemm.Problem]Winner[P]{}
		for _, top := range l.Problems(kind) {
			w := l[kind][top]
			if w.Reach == nil {
				continue
			}
			r := w.Reach.Range(top)
			count += r.Count()
			if count > maxRangeSizes {
				return nil, fmt.Errorf("the logic's ranges hold more than the limit of %d sizes; leave some out of --base, or add --no-ranges", maxRangeSizes)
			}
			for size := r.Low; size <= r.High(); size++ {
				p := r.At(size)
				if other, has := l[kind][p]; has && other.Reach == nil {
					continue
				}
				if plan, err := c.Hardware.Fit(gemm.Job{Problem: p}, w.Reach.Candidate); err == nil {
					between[kind][p] = Winner[P]{Plan: plan}
				}
			}
		}
	}
	return between, nil
}

// admit checks a candidate from a file as a config's parameters are checked.
func (parse SpaceParser) admit(path string, line int, candidate search.Candidate) (search.Candidate, error) {
	var given []tensile.Parameter
	for name, value := range candidate {
		given = append(given, tensile.Parameter{Name: name, Values: []string{value}, Line: line})
	}
	s, err := parse(path, given)
	return s.Candidate(make(search.Point, len(s))), err
}
