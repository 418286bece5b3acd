package native

import (
	"fmt"
	"maps"

	"gemmtune/internal/backend"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

const (
	// maxRangeSizes bounds the sizes that ranges add to a library, since each has its own line in the library's table.
	maxRangeSizes = 20_000
)

// Reach extends a winner from the problem that it won on to the smaller sizes of a range.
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

// rangeTasks gives a task for each gap below one of the tasks. allJobs is that of backend.TuneRequest.
func (c *Core[P]) rangeTasks(tasks []tuner.Task, allJobs []gemm.Job) (ranges []tuner.Task) {
	if _, hasRegions := c.Hardware.(RegionHardware[P]); c.NoRanges || hasRegions {
		return nil
	}
	spaces, taken, all := map[gemm.Problem]search.Space{}, map[gemm.Problem]bool{}, allJobs
	for _, task := range tasks {
		// A range is tuned for the run's threads, so there is none below a problem that has its own.
		if task.RecordedThreads == 0 {
			spaces[task.Problem] = task.Space
		}
		if allJobs == nil {
			all = append(all, task.Job)
		}
	}
	for _, j := range all {
		taken[j.Problem] = true
	}
	room, leftOut := int64(maxRangeSizes), 0
	for _, gap := range gemm.Gaps(all) {
		if taken[gap.Top] || c.Hardware.Refuse(gap.Top) != "" {
			continue
		} else if gap.Count() > room {
			leftOut++
			continue
		}
		taken[gap.Top] = true
		room -= gap.Count()
		task := tuner.Task{Job: gap.Above, Space: spaces[gap.Above.Problem], Range: &gap.Range, Above: gap.Above.Problem}
		task.Problem = gap.Top
		if task.Space != nil {
			ranges = append(ranges, task)
		}
	}
	if leftOut > 0 {
		c.Log.Warnf("ranges serve at most %d sizes, so the %d ranges below the lightest problems are left to the reference", maxRangeSizes, leftOut)
	}
	return ranges
}

// rangeOutcome is the record of a range's task.
func rangeOutcome(o tuner.Outcome) backend.Range {
	r := backend.Range{Range: *o.Range, Reason: o.Reason}
	if o.Winner != nil {
		r.From, r.Solution = o.Winner.Low, o.Winner.ID
		served := r.Range
		served.Low = r.From
		if size := tuner.UnsearchedSize(served); size > 0 {
			r.Sample = new(o.Job)
			r.Sample.Problem = r.At(size)
			r.Sample.Calls, r.Sample.RecordedSeconds = 1, 0
		}
	}
	return r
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
			if count > 5*maxRangeSizes {
				return nil, fmt.Errorf("the logic's ranges hold more than the limit of %d sizes; leave some out of --base, or add --no-ranges", 5*maxRangeSizes)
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
