package native

import (
	"cmp"
	"time"
)

// Typical times, for the forecast alone.
const (
	// fullSearchTime and fullValidateTime are what one problem takes, with its region, under an ample budget.
	fullSearchTime   = 20 * time.Second
	fullValidateTime = 12 * time.Second
	buildTime        = 2 * time.Second
	// validateSetupTime starts the worker and measures the memory's bandwidth.
	validateSetupTime = 2 * time.Second
	// briefValidateTime is for a problem that was tuned with its group.
	briefValidateTime = 50 * time.Millisecond
)

// Forecast implements backend.Forecaster.
func (c *Core[P]) Forecast(stage string, problems int) time.Duration {
	budget, count := cmp.Or(c.Budget, c.DefaultBudget()), time.Duration(problems)
	ample := func(each time.Duration) time.Duration { return count * min(each, cmp.Or(c.ProblemBudget, each)) }
	switch stage {
	case "tune":
		return min(budget, ample(fullSearchTime))
	case "merge":
		return buildTime
	case "validate":
		// Timing gets half of the budget, unless a problem and its region need more. Many problems do not all get a turn.
		least := min(budget, 2*count*minProblemTime)
		total := validateSetupTime + max(least, min(budget/2, ample(fullValidateTime)))
		if !c.NoRanges && problems > maxFullMembers {
			total += min(budget, (count-maxFullMembers)*briefValidateTime)
		}
		return total
	}
	return 0
}
