package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/tuning/tuner"
)

const (
	screenSample = 200 * time.Microsecond
	// So many commands are sent at once, where they will take no longer than chunkTime.
	mostChunk = 24
	chunkTime = 20 * time.Millisecond
)

// Chunk is how many kernels Screen should be given at once.
func (s *Session) Chunk() int { return max(2, s.calls(chunkTime/4, 1, mostChunk)) }

// Screen gives each kernel one rough timing, and a better one where it has at least the given speed-up. The session
// must be calibrated. After a kernel that ends the process, the rest get no turn.
func (s *Session) Screen(ctx context.Context, kernels []*Kernel, worthwhile float64) ([]tuner.Screening, error) {
	// A graph's own launch would outweigh one short call.
	calls := s.calls(screenSample, s.calls(2*screenSample, 1, 3), 16)
	commands := make([]string, len(kernels))
	for i, k := range kernels {
		commands[i] = fmt.Sprintf("screen calls=%d cutoff=%g %s", calls, 1/worthwhile, k.fields)
	}
	if err := s.Send(ctx, commands...); err != nil {
		return nil, err
	}
	screenings := make([]tuner.Screening, len(kernels))
	for i := 0; i < len(kernels) && s.ProcessID() != 0; i++ {
		share, err := s.Receive(ctx, s.limit(4*calls))
		if err == nil {
			screenings[i].Speedup = 1 / share[0]
		} else if !errors.As(err, &screenings[i].Failure) {
			return nil, err
		}
	}
	return screenings, nil
}
