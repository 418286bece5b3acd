package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

const (
	screenSample = 200 * time.Microsecond
	// So many commands are sent at once, where they will take no longer than chunkTime.
	mostChunk = 24
	chunkTime = 20 * time.Millisecond
)

// Chunk is how many rivals Screen should be given at once.
func (s *Session) Chunk() int { return max(2, s.calls(chunkTime/4, 1, mostChunk)) }

// Screen gives each rival one rough timing, and a better one where it has at least the given speed-up. The session
// must be calibrated. After a rival that ends the process, the rest get no turn.
func (s *Session) Screen(ctx context.Context, rivals []*Kernel, worthwhile float64) ([]tuner.Screening, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	// Short kernels gain from overlap only in a chain of several.
	calls := s.calls(screenSample, s.calls(2*screenSample, 1, 3), 16)
	commands := make([]string, len(rivals))
	for i, r := range rivals {
		commands[i] = fmt.Sprint("screen ", calls, 1/worthwhile, " ", r.text)
	}
	s.process.Send(commands...)
	screenings := make([]tuner.Screening, len(rivals))
	for i := 0; i < len(rivals) && s.process != nil; i++ {
		share, err := seconds(s.receive(ctx, s.limit(4*calls), search.Refused))
		if err == nil {
			screenings[i].Speedup = 1 / share
		} else if !errors.As(err, &screenings[i].Failure) {
			return nil, err
		}
	}
	return screenings, nil
}
