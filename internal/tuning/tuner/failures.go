package tuner

import (
	"context"
	"errors"
	"slices"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// rivalError is the failure of the kernel that a candidate was timed against. It does not unwrap, so that it cannot
// pass for the candidate's own.
type rivalError struct {
	// rival is nil for the reference.
	rival   *search.Trial
	failure *search.Failure
}

func (e rivalError) Error() string {
	return "the kernel that it was timed against " + e.failure.Error()
}

func asRivalError(rival *search.Trial, err error) error {
	if failure, failed := errors.AsType[*search.Failure](err); failed {
		return rivalError{rival, failure}
	}
	return err
}

// rivalTimer marks the failures of a timer as those of a rival.
func rivalTimer(rival *search.Trial, timer measure.Timer) measure.Timer {
	return func(ctx context.Context) (float64, error) {
		seconds, err := timer(ctx)
		return seconds, asRivalError(rival, err)
	}
}

// referenceTimer marks the failures of a timer as those of the reference.
func referenceTimer(timer measure.Timer) measure.Timer { return rivalTimer(nil, timer) }

// compareWithRival times a kernel against an earlier trial.
func (p *pass) compareWithRival(ctx context.Context, rival search.Trial, kernel Kernel, sample time.Duration, rule measure.Rule) (measure.Pairs, error) {
	old, err := p.kernel(ctx, rival)
	if err != nil {
		return measure.Pairs{}, asRivalError(&rival, err)
	}
	return measure.Compare(ctx, rivalTimer(&rival, old.Hot(sample)), kernel.Hot(sample), rule)
}

// chargeRival records a rival's failure, and reports whether the candidate is to be timed again. It gives back any
// other error.
func (p *pass) chargeRival(ctx context.Context, candidateID string, err error) (again bool, _ error) {
	e, isRivals := errors.AsType[rivalError](err)
	if !isRivals {
		return false, err
	}
	// They share a process, so a candidate that writes out of bounds can bring a sound rival down.
	if err := p.check(ctx, candidateID); err != nil {
		return false, err
	}
	if e.rival != nil {
		p.recordFailure(*e.rival, e.failure)
		return true, nil
	}
	if p.referenceFailed {
		return false, referenceError(e.failure)
	}
	p.referenceFailed = true
	return true, nil
}

// recordFailure notes a trial as failed. A winner of an earlier pass then is one no longer.
func (p *pass) recordFailure(trial search.Trial, failure *search.Failure) {
	trial.Score, trial.Failure = 0, failure
	p.search.Record(trial)
	if p.result.Winner != nil && p.result.Winner.is(trial) {
		p.result.setWinner(nil, p.referenceCall.Seconds())
	}
}

// failedByMachine reports whether an earlier release charged a trial with a failure of the machine.
func failedByMachine(t search.Trial) bool {
	return t.Failure != nil && fault.MachineFailure(t.Failure.Reason) != nil
}

// forgetMachineFailures lets the search try such candidates again.
func (r *Result) forgetMachineFailures() {
	if slices.ContainsFunc(r.Trials, failedByMachine) {
		r.Trials = slices.DeleteFunc(r.Trials, failedByMachine)
		r.reopen()
	}
}
