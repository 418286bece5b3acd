package cuda

import (
	"context"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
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
	d := device{gpu: b.GPU, session: session}
	v := native.Validator{Precision: 0.004, Time: 1500 * time.Millisecond, Estimate: d.Estimate, Open: d.libraryBench}
	return b.ValidateWith(ctx, v, outcomes, done)
}

func (d device) libraryBench(ctx context.Context, o backend.Outcome) (native.LibraryBench, error) {
	d.session.Use(o.Job)
	return native.LibraryBench{
		Library: d.session.Library(o.Status != gemm.Tuned), Reference: d.session.Reference(), Close: func() {},
		PeakGFlops: peakGFlops(d.gpu, o.Kind),
	}, d.session.Calibrate(ctx)
}
