package tuner

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/intmath"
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
	// Setup is the time that making the device ready took.
	Setup time.Duration
	// Conditions are what results depend on besides the problem and the space: device, tools, reference.
	Conditions []string
	// ConditionsFor gives the conditions for a kind that depends on only some of them. It may be nil.
	ConditionsFor func(gemm.Kind) []string

	// NoRegions keeps a RegionDevice to the problems' own sizes.
	NoRegions bool

	// bySize has every task, in the order of byVolume.
	bySize []*taskState
	skips  map[string]skip
	// The budget ends at deadline, and its last reserve is kept for later rounds.
	start, deadline time.Time
	reserve         time.Duration
	passesDone      atomic.Int64
}

// Pending is the number of tasks that Run would work on.
func (t *Tuner) Pending(tasks []Task) int {
	return len(slices.DeleteFunc(t.load(tasks), t.isDone))
}

func (t *Tuner) isDone(task *taskState) bool { return task.skipped != "" || task.Finished >= t.Budget }

// Run gives every open task a short pass, heaviest first, then long passes to the heaviest, and then probes regions.
// A result is saved after each pass, so stopping loses only the pass under way.
func (t *Tuner) Run(ctx context.Context, tasks []Task) ([]Outcome, error) {
	all := t.load(tasks)
	t.bySize = slices.SortedStableFunc(slices.Values(all), byVolume)
	open := t.openTasks(all)
	t.Log.Printf("tune: %d of %d problems to tune, in at most %s", countLogged(open), countLogged(all), t.Budget)
	t.start = time.Now().Add(-t.budget().ChargedSetup(t.Setup))
	passes := 2*len(open) + 1
	defer t.Log.Bar("tune", func() float64 {
		return max(time.Since(t.start).Seconds()/t.Budget.Seconds(), float64(t.passesDone.Load())/float64(passes))
	})()
	t.deadline = t.start.Add(t.Budget)
	var err error
	if device, ok := t.Device.(RegionDevice); ok && !t.NoRegions {
		err = t.runWithRegions(ctx, device, all, open)
	} else {
		err = t.searchRounds(ctx, open)
	}
	if err != nil {
		return nil, err
	}
	centres := t.centres(all)
	outcomes := make([]Outcome, len(all))
	for i, task := range all {
		outcomes[i] = task.outcome()
		if task.IsLogged() && !task.searched() {
			answerFromGroup(&outcomes[i], task, centres)
		}
	}
	return outcomes, fileio.WriteJSON(t.skipsPath(), t.skips)
}

// openTasks gives the tasks that the device can run and that were not finished with so large a budget.
func (t *Tuner) openTasks(all []*taskState) (open []*taskState) {
	for _, task := range slices.DeleteFunc(slices.Clone(all), t.isDone) {
		task.estimate = t.Device.Estimate(task.Job)
		if task.estimate.Refusal != "" {
			task.skipped, task.postponed = task.estimate.Refusal, task.estimate.Shortage
			continue
		}
		if task.Finished > 0 {
			task.reopen()
		}
		open = append(open, task)
	}
	return open
}

func countLogged(tasks []*taskState) (count int) {
	for _, task := range tasks {
		count += intmath.BoolToInt(task.IsLogged())
	}
	return count
}
