package cpu

import (
	"context"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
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
	v := native.Validator{Precision: 0.012, Time: 8 * time.Second, MeasuredPeak: true, Estimate: d.Estimate, Open: d.libraryBench}
	return b.ValidateWith(ctx, v, outcomes, done)
}

// libraryBench gives each visit a process of its own, since speed depends on where buffers and threads happen to land.
func (d device) libraryBench(ctx context.Context, o backend.Outcome) (native.LibraryBench, error) {
	b, err := d.open(ctx, o.Job)
	if err != nil {
		return native.LibraryBench{}, err
	}
	if o.CheckOnly { // An entry that was tuned for fewer threads would hand the call on, and so go unchecked.
		b.Environment = append(b.Environment, "GEMMTUNE_ANY_BLAS=1")
	}
	return native.LibraryBench{
		Library: b.Library(o.Status != gemm.Tuned && d.hasBLAS(o.Kind)), Reference: b.reference, Watch: b.Watch, Close: b.Close,
		AgainstDefault: !d.hasBLAS(o.Kind), PeakGFlops: d.peakOf(o.Job),
	}, nil
}
