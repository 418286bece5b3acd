package tuner

import (
	"cmp"
	"fmt"
	"math"
	"time"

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
	// Seconds is the time of the fastest call known, which may be the reference's.
	Seconds float64 `json:"seconds"`
	// Winner is nil where the reference stays, and Reason then says why.
	Winner *Winner `json:"winner,omitempty"`
	Reason string  `json:"reason,omitempty"`
	// Held is the winner that a reopened problem was last finished with.
	Held *Held `json:"held,omitempty"`
	// Settled says that the search ran out of candidates worth trying, not out of time.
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
	// Bounds are those of its region. Where it has none, NoRegion says why, and Probed is the budget that this holds for.
	Bounds   *gemm.Bounds  `json:"bounds,omitempty"`
	NoRegion string        `json:"no_region,omitempty"`
	Probed   time.Duration `json:"probed_ns,omitempty"`
}

func (w *Winner) is(t search.Trial) bool { return t.ID == w.ID }

// Held is a winner that users have had, with its time. A larger budget must not end with less.
type Held struct {
	Winner
	Seconds float64 `json:"seconds"`
}

func (r *Result) searched() bool { return len(r.Trials) > 0 }

func (r *Result) setWinner(w *Winner, seconds float64) {
	r.Winner, r.Seconds, r.Reason = w, seconds, ""
}

// reopen lets a finished problem's search go on.
func (r *Result) reopen() {
	r.Finished, r.Spent = 0, 0
	r.Settled = false
	if r.Winner != nil {
		r.Held = &Held{*r.Winner, r.Seconds}
	}
}

// finish closes a search, unless it was postponed, and saves it.
func (t *Tuner) finish(task *taskState) error {
	if !task.postponed {
		task.Finished = t.Budget
	}
	return t.save(task)
}

// taskState is a task while the tuner runs.
type taskState struct {
	Task
	Result
	key      string
	estimate Estimate
	// skipped is why the problem has no result.
	skipped string
	// postponed says that the machine lacked memory for it, so the next run tries again.
	postponed bool
	// leader is the problem that is searched in its place, or nil.
	leader *taskState
	// membersWeight is the logWeight of the problems that it leads.
	membersWeight float64
	// negligible says that it and those problems are too light for a search.
	negligible bool
}

// Outcome is what became of a task.
type Outcome struct {
	Task
	Status gemm.Status
	// Reason says why the problem was skipped or the reference stays. Solution names the winner.
	Reason, Solution string
	Search           []search.Step
	// Winner is set where the status is Tuned, and Seconds is then its time.
	Winner  *Winner
	Seconds float64
	// Centre is set instead where the problem was not searched, and Centre was searched for it.
	Centre *gemm.Problem
	// Postponed says that the machine lacked memory for the task, so the next run must try again.
	Postponed bool
}

func (task *taskState) outcome() Outcome {
	o := Outcome{Task: task.Task, Seconds: task.Seconds, Search: searchSteps(task.Trials), Postponed: task.postponed}
	switch {
	case task.Winner != nil:
		o.Status, o.Winner, o.Solution = gemm.Tuned, task.Winner, task.Winner.ID
	case task.searched():
		o.Status, o.Reason = gemm.Reference, task.Reason
	default:
		o.Status, o.Reason = gemm.Skipped, task.skipped
	}
	return o
}

// searchSteps gives the best score so far wherever it rose, and at the end, as a multiple of the first.
func searchSteps(trials []search.Trial) (steps []search.Step) {
	var first, best float64
	for i, t := range trials {
		rose := t.Score > best
		first = cmp.Or(first, t.Score)
		best = max(best, t.Score)
		if best > 0 && (rose || i == len(trials)-1) {
			steps = append(steps, search.Step{Candidates: i + 1, Gain: math.Round(1000*best/first) / 1000})
		}
	}
	return steps
}

func (task *taskState) summary() string {
	w := task.Winner
	tried := max(task.Screened, len(task.Trials))
	switch {
	case w != nil:
		return fmt.Sprintf("%.2fx after %d candidates (%s)", w.Speedup.Median, tried, w.ID)
	case task.searched():
		return fmt.Sprintf("the reference stays after %d candidates: %s", tried, task.Reason)
	}
	return "skipped: " + task.skipped
}
