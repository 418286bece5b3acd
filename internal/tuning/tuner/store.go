package tuner

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/base/fileio"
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

// skipsPath is one file for all the skips, so that thousands of them do not cost thousands of syncs.
func (t *Tuner) skipsPath() string { return t.Work.Result("skipped", fileio.Key()) }

func (t *Tuner) save(task *taskState) error { return fileio.WriteJSON(t.resultPath(task), task.Result) }

// load reads the skips and the results, and gives the tasks heaviest first.
func (t *Tuner) load(tasks []Task) []*taskState {
	var err error
	if t.skips, err = fileio.ReadJSON[map[string]skip](t.skipsPath()); err != nil || t.skips == nil {
		t.skips = map[string]skip{}
	}
	states := make([]*taskState, len(tasks))
	for i, task := range tasks {
		states[i] = t.loadTask(task)
		if s := t.skips[states[i].key]; !states[i].searched() && s.Budget >= t.Budget {
			states[i].skipped = s.Reason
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
	outsideSpace := func(trial search.Trial) bool { return !task.Space.Holds(trial.Point) }
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		t.Log.Warnf("%v; that problem is tuned again", err)
	case stored.Of != task.Problem || stored.Seconds <= 0 || slices.ContainsFunc(stored.Trials, outsideSpace):
		t.Log.Warnf("%s does not fit its problem; that problem is tuned again", t.resultPath(state))
	default:
		state.Result = stored
	}
	return state
}
