package cuda

import (
	"context"
	"path/filepath"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/base/layout"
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
	contents, err := b.LibraryContents()
	if err != nil {
		return err
	}
	open := func(ctx context.Context, o backend.Outcome) (native.LibraryBench, error) {
		bench, err := d.libraryBench(ctx, o)
		if o.Status == gemm.Tuned && contents.Emulates(o.Problem) {
			library := session.EmulatingLibrary()
			bench.Library, bench.Emulation, bench.PeakGFlops = library, library.EmulationErrors, emulatedPeakGFlops(b.GPU, o.Kind)
		}
		return bench, err
	}
	v := native.Validator{Precision: 0.004, Time: 1500 * time.Millisecond, Estimate: d.Estimate, Open: open}
	return b.ValidateWith(ctx, v, outcomes, done)
}

func (d device) libraryBench(ctx context.Context, o backend.Outcome) (native.LibraryBench, error) {
	d.session.Use(o.Job)
	// cuBLASLt may refuse a size of a region that was never tried, and the library then hands the call on.
	mayForward := o.Status != gemm.Tuned || o.CheckOnly
	return native.LibraryBench{
		Library: d.session.Library(mayForward), Reference: d.session.Reference(), Close: func() {},
		PeakGFlops: peakGFlops(d.gpu, o.Kind),
	}, d.session.Calibrate(ctx)
}

// OpenBaseline implements backend.BaselineTimer.
func (b *Backend) OpenBaseline(ctx context.Context, dir string) (backend.Baseline, error) {
	session, err := b.Session(ctx)
	if err != nil {
		return nil, err
	}
	session.UseBaseline(filepath.Join(dir, layout.SharedLibrary))
	d := device{gpu: b.GPU, session: session}
	open := func(ctx context.Context, o backend.Outcome) (native.LibraryBench, error) {
		bench, err := d.libraryBench(ctx, o)
		bench.Reference = session.Baseline()
		return bench, err
	}
	return native.Baseline{Sample: harness.SampleLength, Estimate: d.Estimate, Open: open, Stop: session.Close}, nil
}
