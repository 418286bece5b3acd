package native

import (
	"context"
	"errors"
	"slices"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// LibraryBench is one problem's buffers, on which the built library takes turns with another kernel.
type LibraryBench struct {
	Library, Reference tuner.Kernel
	// Watch gives a function that tells what share of the time since went to other work. It may be nil.
	Watch func(context.Context) func() float64
	Close func()
	// Emulation measures the errors of a library that builds the product from narrower pieces. It is nil for any other.
	Emulation func(context.Context) (gemm.EmulationErrors, error)
	// AgainstDefault and PeakGFlops are those of backend.Check.
	AgainstDefault bool
	PeakGFlops     float64
}

// libraryFailure is a failure of the built library, as opposed to one of the kernel that it is timed against.
type libraryFailure struct{ failure *search.Failure }

func (f libraryFailure) Error() string { return "the library " + f.failure.Error() }

func asLibraryFailure(err error) error {
	if failure, failed := errors.AsType[*search.Failure](err); failed {
		return libraryFailure{failure}
	}
	return err
}

// time takes pairs of the reference and the library.
func (b LibraryBench) time(ctx context.Context, sample time.Duration, enough measure.Rule) (v measure.Visit, err error) {
	lost := func() float64 { return 0 }
	if b.Watch != nil {
		lost = b.Watch(ctx)
	}
	library := func(ctx context.Context) (float64, error) {
		seconds, err := b.Library.Hot(sample)(ctx)
		return seconds, asLibraryFailure(err)
	}
	if v.Pairs, err = measure.Compare(ctx, b.Reference.Hot(sample), library, enough); err != nil {
		return measure.Visit{}, err
	}
	v.Lost = lost()
	return v, nil
}

// check looks at the library's result. Too large an error of emulation is no wrong result where the entry is the log's,
// since validate then withdraws it as it does a slow one.
func (b LibraryBench) check(ctx context.Context, o backend.Outcome, check *backend.Check) error {
	if err := b.Library.Check(ctx); err != nil || b.Emulation == nil {
		return err
	}
	measured, err := b.Emulation(ctx)
	if err != nil {
		return err
	}
	check.Emulation = &measured
	if o.CheckOnly {
		return CheckEmulation(measured)
	}
	return nil
}

// visitLength is the least length of a sample, and the rule that ends a visit.
type visitLength struct {
	sample time.Duration
	enough measure.Rule
}

var (
	fullVisit = visitLength{harness.SampleLength, measure.OneVisit}
	// briefVisit is a problem's only one.
	briefVisit = visitLength{harness.SampleLength / 8, func(p measure.Pairs, _ time.Duration) bool { return p.Len() >= measure.MinPairs }}
)

// visit takes a few pairs on new buffers. The first visit checks the result too.
func (v Validator) visit(ctx context.Context, o backend.Outcome, length visitLength, first bool, check *backend.Check) (measure.Visit, error) {
	if e := v.Estimate(o.Job); e.Refusal != "" {
		check.Invalid, check.Postponed = e.Refusal, e.Shortage
		return measure.Visit{}, nil
	}
	b, err := v.Open(ctx, o)
	if failure, failed := errors.AsType[*search.Failure](err); failed {
		check.Invalid, check.Postponed = "the reference "+failure.Error(), failure.Kind != search.Refused
		return measure.Visit{}, nil
	} else if err != nil {
		return measure.Visit{}, err
	}
	defer b.Close()
	if first {
		if err := b.check(ctx, o, check); err != nil || o.CheckOnly {
			return measure.Visit{}, asLibraryFailure(err)
		}
	}
	visit, err := b.time(ctx, length.sample, length.enough)
	check.AgainstDefault, check.PeakGFlops = b.AgainstDefault, max(check.PeakGFlops, b.PeakGFlops)
	if err == nil && v.MeasuredPeak { // A rate that a checked kernel reached corrects it.
		check.PeakGFlops = max(check.PeakGFlops, o.Flops()/slices.Min(slices.Concat(visit.Old, visit.New))/1e9)
	}
	return visit, err
}

// noteFailure puts a visit's failure down to the library or the memory. It gives back any other error, also a crash of
// the reference: that ran beside the library, so neither can be cleared.
func noteFailure(err error, check *backend.Check) error {
	switch {
	case errors.As(err, new(libraryFailure)):
		check.Wrong = err.Error()
	case errors.Is(err, fault.ErrNoMemory):
		check.Invalid, check.Postponed = "the machine ran "+err.Error(), true
	default:
		return err
	}
	return nil
}
