package tuner

import (
	"context"
	"testing"
	"time"

	"gemmtune/internal/tuning/measure"
)

// overlappingKernel ties with any other when cold, and takes so many seconds back to back.
type overlappingKernel struct {
	Kernel
	seconds float64
}

func (overlappingKernel) Cold(context.Context) (float64, error)         { return 1, nil }
func (k overlappingKernel) BackToBack(context.Context) (float64, error) { return k.seconds, nil }

func TestAnOverlappingKernelMustNotLoseBackToBack(t *testing.T) {
	for seconds, want := range map[float64]string{1: "", 2: "lost to the reference with calls back to back (0.50x)"} {
		reference, kernel := overlappingKernel{seconds: 1}, overlappingKernel{seconds: seconds}
		got, err := coldOrHostLoss(t.Context(), reference, kernel, time.Microsecond, measure.Precise(0.05, time.Second))
		if err != nil || got != want {
			t.Errorf("at %g times the reference: got %q, %v; want %q", seconds, got, err, want)
		}
	}
}
