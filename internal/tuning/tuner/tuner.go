package tuner

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
)

// Tuner holds the settings of one run.
type Tuner struct {
	Device Device
	Work   layout.Work
	Log    *progress.Log
	// Budget is the search time, and ProblemBudget the most of it that one problem gets, or 0.
	Budget, ProblemBudget time.Duration
	// Conditions are what results depend on besides the problem and the space: device, tools, reference.
	Conditions []string
	// ConditionsFor gives the conditions for a kind that depends on only some of them. It may be nil.
	ConditionsFor func(gemm.Kind) []string

	// bySize has every task, in the order of byVolume.
	bySize []*taskState
	skips  map[string]skip
	// The budget ends at deadline, and its last rangeReserve is kept for the ranges.
	deadline     time.Time
	rangeReserve time.Duration
	passesDone   atomic.Int64
}

// Pending is the number of tasks that Run would work on.
func (t *Tuner) Pending(tasks []Task) int {
	return len(slices.DeleteFunc(t.load(tasks), t.isDone))
}

func (t *Tuner) isDone(task *taskState) bool { return task.skipped != "" || task.Finished >= t.Budget }

// Run gives every open task a short pass, heaviest first, then long passes to the heaviest, and then tunes the ranges.
// A result is saved after each pass, so stopping loses only the pass under way.
func (t *Tuner) Run(ctx context.Context, tasks []Task) ([]Outcome, error) {
	all := t.load(tasks)
	t.bySize = slices.SortedStableFunc(slices.Values(all), byVolume)
	logged, ranges := t.openTasks(all)
	allLogged := slices.DeleteFunc(slices.Clone(tasks), func(task Task) bool { return task.Range != nil })
	t.Log.Printf("tune: %d of %d problems to tune, in at most %s", len(logged), len(allLogged), t.Budget)
	if len(ranges) > 0 {
		t.Log.Printf("tune: then %d ranges of sizes between them; --no-ranges leaves those out", len(ranges))
	}
	start := time.Now()
	passes := 2*(len(logged)+len(ranges)) + 1
	defer t.Log.Bar("tune", func() float64 {
		return max(time.Since(start).Seconds()/t.Budget.Seconds(), float64(t.passesDone.Load())/float64(passes))
	})()
	if err := t.runRounds(ctx, logged, ranges); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(all))
	for i, task := range all {
		outcomes[i] = task.outcome()
	}
	return outcomes, fileio.WriteJSON(t.skipsPath(), t.skips)
}

// openTasks gives the tasks that the device can run and that were not finished with so large a budget.
func (t *Tuner) openTasks(all []*taskState) (logged, ranges []*taskState) {
	for _, task := range slices.DeleteFunc(slices.Clone(all), t.isDone) {
		task.estimate = t.Device.Estimate(task.Job)
		if task.estimate.Refusal != "" {
			task.skipped = task.estimate.Refusal
			continue
		}
		if task.Finished > 0 {
			task.reopen()
		}
		if task.Range == nil {
			logged = append(logged, task)
		} else {
			ranges = append(ranges, task)
		}
	}
	return logged, ranges
}
