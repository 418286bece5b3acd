package tuner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// skip is why a problem was not reached. It stands until the budget is larger.
type skip struct {
	Reason string        `json:"reason"`
	Budget time.Duration `json:"budget_ns"`
}

func (t *Tuner) resultPath(task *taskState) string {
	return t.Work.Result(strings.ReplaceAll(task.String(), " ", "_"), task.key)
}

const skipsName = "skipped"

// skipsPath is one file for all of a run's skips, so that thousands of them do not cost thousands of syncs. It is named
// by the run's tasks, since parts with other tasks write theirs at the same time.
func (t *Tuner) skipsPath() string {
	var keys []string
	for _, task := range t.bySize {
		keys = append(keys, task.key)
	}
	slices.Sort(keys)
	return t.Work.Result(skipsName, fileio.Key(keys...))
}

// readSkips gives each task's skip under the largest budget, whichever run or part wrote it. A damaged file only costs
// its problems another turn.
func (t *Tuner) readSkips() map[string]skip {
	all := map[string]skip{}
	paths, _ := layout.Files(t.Work.Results())
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), skipsName+"-") {
			continue
		}
		skips, _ := fileio.ReadJSON[map[string]skip](path)
		for key, s := range skips {
			if s.Budget > all[key].Budget {
				all[key] = s
			}
		}
	}
	return all
}

func (t *Tuner) save(task *taskState) error { return fileio.WriteJSON(t.resultPath(task), task.Result) }

// load reads the skips and the results, and gives the tasks heaviest first.
func (t *Tuner) load(tasks []Task) []*taskState {
	stored := t.readSkips()
	t.skips = map[string]skip{}
	states := make([]*taskState, len(tasks))
	for i, task := range tasks {
		states[i] = t.loadTask(task)
		if s := stored[states[i].key]; !states[i].searched() && s.Budget >= t.Budget {
			states[i].skipped = s.Reason
			t.skips[states[i].key] = s
		}
	}
	slices.SortFunc(states, func(a, b *taskState) int { return gemm.HeavierFirst(a.Job, b.Job) })
	return states
}

// loadTask keys a task by the conditions for its kind. A result that was stored under all conditions still holds.
func (t *Tuner) loadTask(task Task) *taskState {
	underAll := t.read(task, t.Conditions)
	if t.ConditionsFor == nil || slices.Equal(t.ConditionsFor(task.Kind), t.Conditions) {
		return underAll
	}
	state := t.read(task, t.ConditionsFor(task.Kind))
	if !state.searched() {
		state.Result = underAll.Result
	}
	return state
}

// read gives a task with the result that it has under some conditions, if any.
func (t *Tuner) read(task Task, conditions []string) *taskState {
	parts := append([]string{task.ID()}, conditions...)
	if task.RecordedThreads > 0 {
		parts = append(parts, fmt.Sprint("threads: ", task.RecordedThreads))
	}
	for _, axis := range task.Space {
		parts = append(parts, axis.Name, fmt.Sprint(axis.Values))
	}
	state := &taskState{Task: task, Result: Result{Of: task.Problem}, key: fileio.Key(parts...)}
	stored, err := fileio.ReadJSON[Result](t.resultPath(state))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		t.Log.Warnf("%v; that problem is tuned again", err)
	case !stored.fits(task):
		t.Log.Warnf("%s does not fit its problem; that problem is tuned again", t.resultPath(state))
	default:
		state.Result = stored
		state.forgetMachineFailures()
	}
	return state
}

// fits finds the damage that leaves a file readable.
func (r *Result) fits(task Task) bool {
	outsideSpace := func(trial search.Trial) bool { return !task.Space.Holds(trial.Point) }
	if r.Of != task.Problem || r.Seconds <= 0 || slices.ContainsFunc(r.Trials, outsideSpace) {
		return false
	}
	if r.Winner == nil {
		return true
	}
	return slices.ContainsFunc(r.Trials, func(trial search.Trial) bool {
		return maps.Equal(task.Space.Candidate(trial.Point), r.Winner.Candidate)
	})
}
