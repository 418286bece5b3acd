package cpu

import (
	"context"
	"slices"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// Validate implements backend.Backend. It loads libgemmtune.so, and calls it as a program would.
func (b *Backend) Validate(ctx context.Context, outcomes []backend.Outcome, done func(backend.Timing)) error {
	problems := make([]gemm.Problem, len(outcomes))
	for i, o := range outcomes {
		problems[i] = o.Problem
	}
	d, err := b.device(ctx, problems)
	if err != nil {
		return err
	}
	return b.ValidateWith(ctx, native.Validator{Precision: 0.012, Time: 8 * time.Second, Visit: d.visit}, outcomes, done)
}

// visit has a process of its own, since speed depends on where buffers and threads happen to land.
func (d device) visit(ctx context.Context, o backend.Outcome, first bool, check *backend.Check) (v measure.Visit, err error) {
	check.Invalid = d.Estimate(o.Job).Refusal
	if check.Invalid != "" {
		return v, nil
	}
	b, err := d.open(ctx, o.Job)
	if err != nil {
		return v, err
	}
	defer b.Close()
	tuned := b.Library(o.Status != gemm.Tuned && d.hasBLAS(o.Kind))
	if first {
		if err := native.CheckLibrary(ctx, tuned, check); err != nil || check.Wrong != "" {
			return v, err
		}
	}
	lost := b.Watch(ctx)
	if v.Pairs, err = measure.Compare(ctx, b.reference.Hot(harness.SampleLength), tuned.Hot(harness.SampleLength), measure.OneVisit); err != nil {
		return v, err
	}
	v.Lost = lost()
	check.AgainstDefault = !d.hasBLAS(o.Kind)
	// On a busy machine the peak can be measured too low; a rate that a checked kernel reached corrects it.
	check.PeakGFlops = max(check.PeakGFlops, d.peakOf(o.Job), o.Flops()/slices.Min(slices.Concat(v.Old, v.New))/1e9)
	return v, nil
}
