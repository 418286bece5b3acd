package cuda

import (
	"context"
	"errors"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// Validate implements backend.Backend. A new worker loads libgemmtune.so, and calls it as a program calls cuBLAS.
func (b *Backend) Validate(ctx context.Context, outcomes []backend.Outcome, done func(backend.Timing)) error {
	session, err := b.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.Start(ctx); err != nil {
		return err
	}
	return b.ValidateWith(ctx, native.Validator{Precision: 0.004, Time: 1500 * time.Millisecond, Visit: device{gpu: b.GPU, session: session}.visit}, outcomes, done)
}

func (d device) visit(ctx context.Context, o backend.Outcome, first bool, check *backend.Check) (v measure.Visit, err error) {
	check.Invalid = d.Estimate(o.Job).Refusal
	if check.Invalid != "" {
		return v, nil
	}
	d.session.Use(o.Job)
	var failure *search.Failure
	if err := d.session.Calibrate(ctx); errors.As(err, &failure) {
		check.Invalid = "the reference " + failure.Error()
		return v, nil
	} else if err != nil {
		return v, err
	}
	tuned := d.session.Library(o.Status != gemm.Tuned)
	if first {
		if err := native.CheckLibrary(ctx, tuned, check); err != nil || check.Wrong != "" {
			return v, err
		}
	}
	check.PeakGFlops = peakGFlops(d.gpu, o.Kind)
	v.Pairs, err = measure.Compare(ctx, d.session.Reference().Hot(harness.SampleLength), tuned.Hot(harness.SampleLength), measure.OneVisit)
	return v, err
}
