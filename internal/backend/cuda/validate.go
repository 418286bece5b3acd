package cuda

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/transfer"
	"gemmtune/internal/measure"
	"gemmtune/internal/search"
)

const (
	// sampleLength is about the length of one graph of calls.
	sampleLength = 2 * time.Millisecond
	// A problem is timed until its interval is within precision of the median, or for problemTime.
	precision   = 0.004
	problemTime = time.Second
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
	for _, o := range outcomes {
		t, err := b.validate(ctx, session, o)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Problem, err)
		}
		done(t)
	}
	return nil
}

func (b *Backend) validate(ctx context.Context, session *worker.Session, o backend.Outcome) (backend.Timing, error) {
	t := backend.Timing{Problem: o.Problem, Check: backend.Check{Invalid: estimate(b.GPU, o.Problem).Refusal}}
	if t.Invalid != "" {
		return t, nil
	}
	session.Use(o.Job)
	var failure *search.Failure
	if err := session.Calibrate(ctx); errors.As(err, &failure) {
		t.Invalid = "the reference " + failure.Error()
		return t, nil
	} else if err != nil {
		return t, err
	}
	tuned := session.Library(o.Status != backend.Tuned)
	if err := tuned.Check(ctx); errors.As(err, &failure) {
		t.Wrong = "the library " + failure.Error()
		return t, nil
	} else if err != nil {
		return t, err
	}
	pairs, err := measure.Compare(ctx, session.Reference().Hot(sampleLength), tuned.Hot(sampleLength), measure.Precise(precision, problemTime))
	t.Reference, t.Tuned = pairs.Old, pairs.New
	if peak, known := b.GPU.Peak(o.Kind); known {
		t.PeakGFlops = peak / 1e9
	}
	return t, err
}

// Bandwidth implements backend.Roofer.
func (b *Backend) Bandwidth(ctx context.Context) (float64, error) {
	kernels, err := kernel.StreamKernels(ctx, b.compiler, b.system)
	if err != nil {
		return 0, err
	}
	return transfer.Roof(ctx, b.compiler, 1, kernels, b.GPU.Index+1, min(transfer.Size(4*b.GPU.L2), 1024*int64(b.GPU.L2)))
}
