package tuner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// Result is all that is known of one problem. It is the content of the problem's file.
type Result struct {
	Of     gemm.Problem   `json:"problem"`
	Trials []search.Trial `json:"trials"`
	// Screened counts the candidates that got a rough timing. Only the best of them are among the trials.
	Screened int `json:"screened,omitempty"`
	// Seconds is the time of the fastest call known, be it the reference's.
	Seconds float64 `json:"seconds"`
	// Winner is nil where the reference stays, and Reason then says why.
	Winner *Winner `json:"winner,omitempty"`
	Reason string  `json:"reason,omitempty"`
	// Held is the winner that a reopened problem was last finished with.
	Held *Held `json:"held,omitempty"`
	// Settled says that the search ran out of ideas before it ran out of time.
	Settled bool `json:"settled,omitempty"`
	// Finished is the budget under which the problem was finished, or 0 while it is open.
	Finished time.Duration `json:"finished_ns,omitempty"`
	// Spent is the search time since it was last opened.
	Spent time.Duration `json:"spent_ns,omitempty"`
}

// Winner is a candidate that was checked, and beat the reference on fresh samples.
type Winner struct {
	ID        string           `json:"id"`
	Candidate search.Candidate `json:"candidate"`
	Speedup   measure.Interval `json:"speedup"`
	// Low is the smallest size of its range that it was found to hold on, or 0 if it has not been probed.
	Low int64 `json:"low,omitempty"`
}

// Held is a winner that users have had, with its time. A larger budget must not end with less.
type Held struct {
	Winner
	Seconds float64 `json:"seconds"`
}

// reopen lets a finished problem's search go on.
func (r *Result) reopen() {
	if r.Finished, r.Spent, r.Settled = 0, 0, false; r.Winner != nil {
		r.Held = &Held{*r.Winner, r.Seconds}
	}
}

// finish gives a range its earlier winner back where the new one does not reach as far.
func (r *Result) finish(budget time.Duration) {
	failed := func(t search.Trial) bool { return t.ID == r.Held.ID && t.Failure != nil }
	if r.Held != nil && (r.Winner == nil || r.Winner.Low > r.Held.Low) && !slices.ContainsFunc(r.Trials, failed) {
		r.Winner, r.Seconds, r.Reason = &r.Held.Winner, r.Held.Seconds, ""
	}
	r.Finished, r.Held = budget, nil
}

// skip is why a problem was not reached. It stands until the budget is larger.
type skip struct {
	Reason string        `json:"reason"`
	Budget time.Duration `json:"budget_ns"`
}

// unit is a task while the tuner runs.
type unit struct {
	Task
	Result
	key      string
	estimate Estimate
	// skipped is why the problem has no result.
	skipped string
}

// Outcome is what became of a task.
type Outcome struct {
	gemm.Job
	Status gemm.Status
	// Reason says why the problem was skipped or the reference stays. Solution names the winner.
	Reason, Solution string
	Search           []search.Step
	// Winner is set where the status is Tuned, and Seconds is then its time.
	Winner  *Winner
	Seconds float64
	// Range and Above are the task's.
	Range *gemm.Range
	Above gemm.Problem
}

func (u *unit) outcome() Outcome {
	o := Outcome{Job: u.Job, Status: gemm.Reference, Reason: u.Reason, Winner: u.Winner, Seconds: u.Seconds, Range: u.Range, Above: u.Above}
	o.Search = progressOf(u.Trials)
	switch {
	case u.Range != nil && u.Winner != nil && u.Winner.Low == 0:
		o.Status, o.Winner, o.Reason = gemm.Skipped, nil, u.skipped
	case u.Winner != nil:
		o.Status, o.Solution, o.Reason = gemm.Tuned, u.Winner.ID, ""
	case !u.searched():
		o.Status, o.Reason = gemm.Skipped, u.skipped
	}
	return o
}

// progressOf gives the best score so far wherever it rose, and at the end, as a multiple of the first.
func progressOf(trials []search.Trial) (steps []search.Step) {
	var first, best float64
	for i, t := range trials {
		rose := t.Score > best
		if first, best = cmp.Or(first, t.Score), max(best, t.Score); best > 0 && (rose || i == len(trials)-1) {
			steps = append(steps, search.Step{Candidates: i + 1, Gain: math.Round(1000*best/first) / 1000})
		}
	}
	return steps
}

func (u *unit) searched() bool { return len(u.Trials) > 0 }

func (t *Tuner) path(u *unit) string {
	name := strings.ReplaceAll(u.String(), " ", "_")
	if u.Range != nil {
		name = "range_" + name
	}
	return t.Work.Result(name, u.key)
}

// One file for all the skips: thousands of them must not cost thousands of syncs.
func (t *Tuner) skipsPath() string { return t.Work.Result("skipped", fileio.Key()) }

func (t *Tuner) save(u *unit) error { return fileio.WriteJSON(t.path(u), u.Result) }

// load finds what is known of each task, and gives them heaviest first.
func (t *Tuner) load(tasks []Task) ([]*unit, map[string]skip) {
	skips, err := fileio.ReadJSON[map[string]skip](t.skipsPath())
	if err != nil || skips == nil {
		skips = map[string]skip{}
	}
	units := make([]*unit, len(tasks))
	for i, task := range tasks {
		u := t.read(task, t.Conditions)
		if t.Narrower != nil {
			u = t.narrow(u)
		}
		if s := skips[u.key]; !u.searched() && s.Budget >= t.Budget {
			u.skipped = s.Reason
		}
		units[i] = u
	}
	slices.SortFunc(units, func(a, b *unit) int { return gemm.HeavierFirst(a.Job, b.Job) })
	return units, skips
}

// narrow moves a unit to its kind's own conditions. A result that was stored under all of them still holds.
func (t *Tuner) narrow(wide *unit) *unit {
	conditions := t.Narrower(wide.Kind)
	if slices.Equal(conditions, t.Conditions) {
		return wide
	}
	u := t.read(wide.Task, conditions)
	if !u.searched() {
		u.Result = wide.Result
	}
	return u
}

// read gives a task with the result that it has under some conditions, if any.
func (t *Tuner) read(task Task, conditions []string) *unit {
	parts := append([]string{task.ID()}, conditions...)
	if task.Range != nil {
		parts = append(parts, task.Range.String())
	}
	if task.RecordedThreads > 0 {
		parts = append(parts, fmt.Sprint("threads: ", task.RecordedThreads))
	}
	for _, axis := range task.Space {
		parts = append(parts, axis.Name, fmt.Sprint(axis.Values))
	}
	u := &unit{Task: task, key: fileio.Key(parts...)}
	var err error
	if u.Result, err = fileio.ReadJSON[Result](t.path(u)); err == nil && !u.sound() {
		err = fmt.Errorf("%s does not fit its problem", t.path(u))
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Log.Warnf("%v; that problem is tuned again", err)
		}
		u.Result = Result{Of: task.Problem}
	}
	return u
}

func (u *unit) sound() bool {
	return u.Of == u.Problem && u.Seconds > 0 &&
		!slices.ContainsFunc(u.Trials, func(t search.Trial) bool { return !u.Space.Holds(t.Point) })
}
