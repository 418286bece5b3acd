package workload

import (
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

// tally sums the calls of all files.
type tally struct {
	// jobs are in the order of their first calls; a job's place is its id.
	jobs    []gemm.Job
	ids     map[gemm.Problem]int
	sources []*source
	// traces wait until it is known whether another layer has their calls.
	traces map[shape]*Skipped
	// untunable counts, by shape, the calls that are listed from their bench line or profile entry.
	untunable  map[shape]int64
	skipped    skipList
	notes      []string
	otherLines int64
}

func newTally() *tally {
	return &tally{ids: map[gemm.Problem]int{}, traces: map[shape]*Skipped{}, untunable: map[shape]int64{},
		skipped: skipList{byText: map[skipKey]listing{}, byReason: map[skipKey]int{}}}
}

func (t *tally) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *tally) add(s *source, e *entry, calls int64) error {
	if e.id < 0 {
		id, seen := t.ids[e.job.Problem]
		if !seen {
			if id = len(t.jobs); id == MaxProblems {
				return fmt.Errorf("more than the limit of %d distinct problems; split the log, or keep its commonest lines", MaxProblems)
			}
			t.ids[e.job.Problem] = id
			t.jobs = append(t.jobs, e.job)
			t.jobs[id].Calls = 0
		}
		e.id = id
	}
	t.jobs[e.id].Calls = addCounts(t.jobs[e.id].Calls, calls)
	switch e.layer {
	case benchLayer:
		s.bench[e.id] = addCounts(s.bench[e.id], calls)
	case profileLayer:
		s.profile[e.id] = addCounts(s.profile[e.id], calls)
		s.noBeta = s.noBeta || e.noBeta
	}
	return nil
}

// holdTrace reports whether there was room to hold the line back.
func (t *tally) holdTrace(sh shape, s Skipped) bool {
	if held := t.traces[sh]; held != nil {
		held.Count = addCounts(held.Count, s.Count)
	} else if len(t.traces) < MaxProblems {
		first := s
		t.traces[sh] = &first
	} else {
		return false
	}
	return true
}

func (t *tally) skippedShape(c call, times int64) {
	if c.layer != traceLayer && c.shape != (shape{}) && len(t.untunable) < MaxProblems {
		t.untunable[c.shape] = addCounts(t.untunable[c.shape], multiplyCounts(max(c.job.Calls, 1), times))
	}
}

// finish settles what several layers logged, and gives the jobs.
func (t *tally) finish() []gemm.Job {
	t.dropRepeatedProfiles()
	covered := t.untunable
	for _, j := range t.jobs {
		covered[shapeOf(j.Problem)] = addCounts(covered[shapeOf(j.Problem)], j.Calls)
	}
	var unmatched []Skipped
	for sh, s := range t.traces {
		if s.Count -= covered[sh]; s.Count > 0 {
			unmatched = append(unmatched, *s)
		}
	}
	slices.SortFunc(unmatched, inFileOrder)
	for _, s := range unmatched {
		t.skipped.add(s, "")
	}
	return slices.DeleteFunc(t.jobs, func(j gemm.Job) bool { return j.Calls == 0 })
}
