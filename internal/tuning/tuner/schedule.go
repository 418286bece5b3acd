package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/tuning/budget"
)

// programTime is the program's time in a problem and those that it leads, in seconds: as recorded, or else by its calls.
func (task *taskState) programTime() float64 {
	own := cmp.Or(task.RecordedSeconds, float64(task.Calls)*cmp.Or(task.Seconds, task.estimate.Call.Seconds()))
	if task.membersWeight == 0 {
		return own
	}
	return own * (1 + task.membersWeight/task.logWeight())
}

func mostTimeFirst(a, b *taskState) int { return cmp.Compare(b.programTime(), a.programTime()) }

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// cost describes the task to package budget.
func (task *taskState) cost() budget.Problem {
	return budget.Problem{
		Weight: task.programTime(), Recorded: task.RecordedSeconds > 0, Calls: task.Calls, Settled: task.Settled,
		Call: cmp.Or(duration(task.Seconds), task.estimate.Call), Setup: task.estimate.Setup, Spent: task.Spent,
	}
}

func costs(tasks []*taskState) []budget.Problem {
	problems := make([]budget.Problem, len(tasks))
	for i, task := range tasks {
		problems[i] = task.cost()
	}
	return problems
}

func (t *Tuner) budgetLeft() time.Duration { return time.Until(t.deadline) - t.reserve }

func (t *Tuner) budget() budget.Budget {
	return budget.Budget{Total: t.Budget, PerProblem: t.ProblemBudget}
}

// withinBudget stops work that runs past the budget.
func (t *Tuner) withinBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	anySearched := slices.ContainsFunc(t.bySize, (*taskState).searched)
	return context.WithDeadline(ctx, t.start.Add(t.budget().Limit(anySearched)))
}

// searchRounds gives the tasks their short and long passes, in the time before the reserve.
func (t *Tuner) searchRounds(ctx context.Context, tasks []*taskState) error {
	// What an interrupted run has spent is not spent again.
	var spentBefore time.Duration
	for _, task := range tasks {
		spentBefore += task.Spent
	}
	if err := t.firstRound(ctx, t.budget(), tasks, spentBefore); err != nil {
		return err
	}
	t.deadline = t.deadline.Add(-spentBefore)
	return t.longRound(ctx, t.budget(), tasks)
}

func (t *Tuner) firstRound(ctx context.Context, b budget.Budget, tasks []*taskState, spentBefore time.Duration) error {
	queue := slices.DeleteFunc(slices.Clone(tasks), (*taskState).searched)
	t.passesDone.Add(int64(len(tasks) - len(queue)))
	var turns []budget.Turn
	if budget.AnyRecorded(costs(tasks)) {
		slices.SortStableFunc(queue, mostTimeFirst)
		turns = b.ShareByWeight(costs(queue), t.budgetLeft()-spentBefore)
	} else {
		turns = b.ShareEqually(costs(queue), t.budgetLeft())
	}
	for i, task := range queue {
		allowance := turns[i](t.budgetLeft())
		if err := t.spend(ctx, task, allowance); err != nil {
			return err
		}
		if allowance.Skip == "" {
			t.Log.Stepf("tune: %d/%d %s: %s", i+1, len(queue), task.Problem, task.summary())
		}
		t.passesDone.Add(1)
	}
	return nil
}

func (t *Tuner) longRound(ctx context.Context, b budget.Budget, tasks []*taskState) error {
	queue := slices.DeleteFunc(slices.Clone(tasks), func(task *taskState) bool { return !task.searched() })
	slices.SortStableFunc(queue, mostTimeFirst)
	problems := costs(queue)
	for i, task := range queue {
		if allowance := b.LongPass(problems[i:], t.budgetLeft()); allowance > 0 {
			if err := t.runPass(ctx, task, allowance, longPass); err != nil {
				return err
			}
			t.Log.Stepf("tune: further %s: %s", task.Problem, task.summary())
		}
		if err := t.finish(task); err != nil {
			return err
		}
		t.passesDone.Add(1)
	}
	return nil
}

// spend skips a task, or gives it a short pass and perhaps a long one, as its allowance says.
func (t *Tuner) spend(ctx context.Context, task *taskState, allowance budget.Allowance) error {
	if allowance.Skip != "" {
		t.skip(task, allowance.Skip)
		return nil
	}
	start := time.Now()
	if err := t.runPass(ctx, task, allowance.Time, shortPass); err != nil {
		return err
	}
	if rest := allowance.Rest(time.Since(start)); rest > 0 && task.skipped == "" && !task.Settled {
		return t.runPass(ctx, task, rest, longPass)
	}
	return nil
}

func (t *Tuner) skip(task *taskState, why budget.Skip) {
	task.skipped = fmt.Sprintf(string(why), t.Budget)
	t.skips[task.key] = skip{task.skipped, t.Budget}
}

// runPass searches one problem for about so long, and saves what it found.
func (t *Tuner) runPass(ctx context.Context, task *taskState, allowance time.Duration, length passLength) error {
	limited, cancel := t.withinBudget(ctx)
	defer cancel()
	start := time.Now()
	result, err := t.search(limited, task, start.Add(allowance), length)
	var unusable unusableError
	stopped := err != nil && limited.Err() != nil
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errTooSlow), stopped && time.Since(start) > t.Budget/2:
		t.skip(task, budget.TooBig)
		return nil
	case stopped:
		t.skip(task, budget.RanOut)
		return nil
	case errors.As(err, &unusable):
		task.skipped = unusable.Error()
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", task.Problem, err)
	}
	task.Result = result
	task.Spent += time.Since(start)
	return t.save(task)
}
