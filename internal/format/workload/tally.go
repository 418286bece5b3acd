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
	// layers has the calls of each job by the layer that logged them.
	layers     [][numLayers]int64
	skipped    skipList
	notes      []string
	otherLines int64
}

func newTally() *tally {
	return &tally{ids: map[gemm.Problem]int{},
		skipped: skipList{byText: map[skipKey]listing{}, byReason: map[skipKey]int{}}}
}

func (t *tally) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *tally) noteOnce(text string) {
	if !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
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
			t.jobs[id].Calls, t.jobs[id].RecordedSeconds = 0, 0
			t.layers = append(t.layers, [numLayers]int64{})
		}
		if e.caveat != "" {
			t.noteOnce(e.caveat)
		}
		e.id = id
	}
	t.jobs[e.id].Calls = addCounts(t.jobs[e.id].Calls, calls)
	t.jobs[e.id].RecordedSeconds += e.job.RecordedSeconds * float64(calls) / float64(e.job.Calls)
	t.layers[e.id][e.layer] = addCounts(t.layers[e.id][e.layer], calls)
	switch e.layer {
	case benchLayer:
		s.bench[e.id] = addCounts(s.bench[e.id], calls)
	case profileLayer:
		s.profile[e.id] = addCounts(s.profile[e.id], calls)
		s.noBeta = s.noBeta || e.noBeta
	}
	return nil
}

// finish settles what several layers logged, and gives the jobs.
func (t *tally) finish() []gemm.Job {
	t.dropRepeatedProfiles()
	for _, e := range echoes {
		t.dropEcho(e)
	}
	return slices.DeleteFunc(t.jobs, func(j gemm.Job) bool { return j.Calls == 0 })
}
