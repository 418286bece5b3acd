package native

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/tuner"
)

const (
	// maxGroup is the most problems whose visits are interleaved.
	maxGroup = 16
	// minProblemTime is what a problem gets however small the budget: enough for an interval from its visits.
	minProblemTime = 300 * time.Millisecond
	// Of the problems that were not searched, the first maxFullMembers are timed like those that were.
	maxFullMembers = 32
	// busyTimeFactor extends a problem's time while other work disturbs the timing.
	busyTimeFactor = 2
)

// Validator is how a back end times the built library against the reference.
type Validator struct {
	// Problems take turns until every interval is within Precision of its median, or for about Time each.
	Precision float64
	Time      time.Duration
	// MeasuredPeak says that the peak is a measurement, which a busy machine can make too low.
	MeasuredPeak bool
	Estimate     func(gemm.Job) tuner.Estimate
	// Open makes new buffers. A search.Failure from it is the reference's.
	Open func(context.Context, backend.Outcome) (LibraryBench, error)
}

// ValidateWith is backend.Backend's Validate.
func (c *Core[P]) ValidateWith(ctx context.Context, v Validator, outcomes []backend.Outcome, done func(backend.Timing)) error {
	var full, brief []backend.Outcome
	members := 0
	for _, o := range outcomes {
		members += intmath.BoolToInt(o.Centre != nil)
		if o.Centre != nil && members > maxFullMembers && !o.CheckOnly {
			brief = append(brief, o)
		} else {
			full = append(full, o)
		}
	}
	if err := c.validateFully(ctx, v, full, done); err != nil {
		return err
	}
	return c.validateBriefly(ctx, v, brief, done)
}

// validateBriefly takes the fewest pairs of each problem, for as long as the budget. Groups can hold thousands.
func (c *Core[P]) validateBriefly(ctx context.Context, v Validator, outcomes []backend.Outcome, done func(backend.Timing)) error {
	start, limit := time.Now(), cmp.Or(c.Budget, c.DefaultBudget())
	defer c.Log.Bar("validate", func() float64 { return time.Since(start).Seconds() / limit.Seconds() })()
	rounds := measure.Rounds{Precision: v.Precision, TimeEach: time.Microsecond, MaxTimeEach: time.Microsecond, Progress: func(float64) {}}
	for i, o := range outcomes {
		if time.Since(start) > limit {
			reason := fmt.Sprintf("it was tuned with its group, but the budget of %s left validate no time for it", limit)
			done(backend.Timing{Problem: o.Problem, Check: backend.Check{Invalid: reason}})
		} else if err := v.validate(ctx, rounds, briefVisit, outcomes[i:i+1], done); err != nil {
			return err
		}
	}
	return nil
}

func (c *Core[P]) validateFully(ctx context.Context, v Validator, outcomes []backend.Outcome, done func(backend.Timing)) error {
	if len(outcomes) == 0 {
		return nil
	}
	// A small budget asks for a quick run, so timing gets half of it. Problems that are timed again get no more than at first.
	if !outcomes[0].CheckOnly {
		c.mostValidated = max(c.mostValidated, len(outcomes))
	}
	each := cmp.Or(c.Budget, c.DefaultBudget()) / time.Duration(max(1, c.mostValidated))
	limit := max(minProblemTime, min(busyTimeFactor*v.Time, each/2, cmp.Or(c.ProblemBudget, each)/2))
	var share atomic.Pointer[float64]
	share.Store(new(0.0))
	defer c.Log.Bar("validate", func() float64 { return *share.Load() })()
	// Groups are of like size: in a small last one, a problem's visits would follow each other too closely.
	groups, before := intmath.CeilDiv(len(outcomes), maxGroup), 0
	for group := range slices.Chunk(outcomes, intmath.CeilDiv(len(outcomes), groups)) {
		rounds := measure.Rounds{Precision: v.Precision, TimeEach: min(v.Time, limit), MaxTimeEach: limit, Progress: func(used float64) {
			share.Store(new((float64(before) + used*float64(len(group))) / float64(len(outcomes))))
		}}
		if err := v.validate(ctx, rounds, fullVisit, group, done); err != nil {
			return err
		}
		before += len(group)
	}
	return nil
}

func (v Validator) validate(ctx context.Context, rounds measure.Rounds, length visitLength, group []backend.Outcome, done func(backend.Timing)) error {
	checks := make([]backend.Check, len(group))
	findings, err := rounds.Run(len(group), func(i int, first bool) (measure.Visit, error) {
		visit, err := v.visit(ctx, group[i], length, first, &checks[i])
		if err := noteFailure(err, &checks[i]); err != nil {
			return visit, fmt.Errorf("%s: %w", group[i].Problem, err)
		}
		if checks[i].Wrong != "" { // It is told at once, since the run may not reach the group's end.
			done(backend.Timing{Problem: group[i].Problem, Check: checks[i]})
		}
		return visit, nil
	})
	for i, f := range findings {
		if checks[i].Wrong != "" {
			continue
		}
		pairs, lengths := f.Join()
		checks[i].Visits, checks[i].Disturbed = lengths, f.Disturbed
		done(backend.Timing{Problem: group[i].Problem, Reference: pairs.Old, Tuned: pairs.New, Check: checks[i]})
	}
	return err
}
