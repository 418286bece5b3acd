package tuner

import (
	"slices"
	"testing"
	"time"

	"gemmtune/internal/gemm"
)

func TestALargerBudgetKeepsTheWinnerAgainstAnUnsureGain(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first := f.run(2*time.Second, job(100, 1))[0]
		// In a duel, a challenger is ahead in most pairs, but not surely.
		samples := 0
		f.jitter = func(length time.Duration, b behaviour) float64 {
			if length != confirmSample || b.hot == 1 || b.hot*100e-6 >= first.Seconds {
				return 1
			}
			samples++
			if samples%13%2 == 1 {
				return 0.95 / b.hot
			}
			return 1
		}
		if later := f.run(4*time.Second, job(100, 1))[0]; samples == 0 || later.Winner.ID != first.Winner.ID {
			t.Errorf("after %d samples of challengers, %+v became %+v", samples, first.Winner, later.Winner)
		}
	})
}

func TestALargerBudgetNeverShortensARange(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first := f.runRange(10*time.Second, span(17, 32), job(64, 1))
		f.onOpen = func() {
			if f.opened[len(f.opened)-1] == 17 {
				f.candidates = slices.Repeat([]behaviour{{hot: 1, cold: 1}}, len(f.candidates))
			}
		}
		later := f.runRange(30*time.Second, span(17, 32), job(64, 1))
		if !slices.Contains(f.opened, 17) || later.Winner.ID != first.Winner.ID || later.Winner.Low != 17 || later.Seconds != first.Seconds {
			t.Errorf("opened %v; %+v became %+v", f.opened, first.Winner, later.Winner)
		}
	})
}

func TestAResultStoredUnderWiderConditionsStillHolds(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		f.run(time.Second, job(100, 1))
		tuner := Tuner{Work: f.work, Budget: time.Second, ConditionsFor: func(gemm.Kind) []string { return []string{"other"} }}
		if n := tuner.Pending([]Task{{Job: job(100, 1), Space: f.space()}}); n != 0 {
			t.Errorf("%d problems would be tuned again", n)
		}
	})
}
