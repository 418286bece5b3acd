package cpu

import (
	"context"
	"path/filepath"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// gateSample is well below the scheduler's time slice, so that some samples run undisturbed on a busy machine too.
const gateSample = 500 * time.Microsecond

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

// OpenBaseline implements backend.BaselineTimer.
func (b *Backend) OpenBaseline(ctx context.Context, dir string) (backend.Baseline, error) {
	d, err := b.device(ctx, nil)
	d.baseline = filepath.Join(dir, layout.SharedLibrary)
	open := func(_ context.Context, o backend.Outcome) (native.LibraryBench, error) {
		s := worker.NewSession(d.setup(o.Job), o.Job)
		return native.LibraryBench{Library: s.Library(true), Reference: s.Baseline(), Close: s.Close}, nil
	}
	return native.Baseline{Sample: gateSample, Estimate: d.Estimate, Open: open}, err
}
