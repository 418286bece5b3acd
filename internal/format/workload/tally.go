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
	// layers has the calls that each layer logged, by id.
	layers     map[*layer]map[int]int64
	skipped    skipList
	notes      []string
	otherLines int64
}

func newTally() *tally {
	return &tally{ids: map[gemm.Problem]int{}, layers: map[*layer]map[int]int64{},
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
			id = len(t.jobs)
			if id == MaxProblems {
				return fmt.Errorf("more than the limit of %d distinct problems; split the log, or keep its commonest lines", MaxProblems)
			}
			t.ids[e.job.Problem] = id
			t.jobs = append(t.jobs, e.job)
			t.jobs[id].Calls, t.jobs[id].RecordedSeconds = 0, 0
		}
		if e.caveat != "" {
			t.noteOnce(e.caveat)
		}
		if t.layers[e.layer] == nil {
			t.layers[e.layer] = map[int]int64{}
		}
		e.id = id
	}
	more := e.job
	more.Calls, more.RecordedSeconds = calls, e.job.RecordedSeconds*float64(calls)/float64(e.job.Calls)
	t.jobs[e.id].Add(&more)
	switch e.layer {
	case benchLayer:
		addCalls(s.bench, e.id, calls)
	case profileLayer:
		addCalls(s.profile, e.id, calls)
		s.noBeta = s.noBeta || e.noBeta
	default:
		addCalls(t.layers[e.layer], e.id, calls)
	}
	return nil
}

func addCalls(byID map[int]int64, id int, calls int64) { byID[id] = addCounts(byID[id], calls) }

// finish counts once what several layers logged, and gives the jobs.
func (t *tally) finish() []gemm.Job {
	// This copies the counts, which dropRepeatedProfiles then uses up.
	all := mergeSources(t.sources)
	t.layers[benchLayer], t.layers[profileLayer] = all.bench, all.profile
	t.dropRepeatedProfiles()
	for _, f := range formats {
		for _, l := range f.layers {
			t.dropRepeats(l)
		}
	}
	return slices.DeleteFunc(t.jobs, func(j gemm.Job) bool { return j.Calls == 0 })
}
