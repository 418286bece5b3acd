package tuner

import (
	"testing"
	"time"

	"gemmtune/internal/gemm"
)

func TestALargerBudgetKeepsTheWinnerAgainstAnUnsureGain(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first := f.run(2*time.Second, job(100, 1))[0]
		// In a comparison, a challenger is ahead in most pairs, but not surely.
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

func TestALargerBudgetNeverLosesARegion(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first := f.runRegions(5*time.Second, func(int64) behaviour { return fast }, job(100, 1))[0]
		probed := false
		later := f.runRegions(30*time.Second, func(int64) behaviour {
			probed = true
			return behaviour{hot: 1, cold: 1}
		}, job(100, 1))[0]
		if !probed || later.Winner.ID != first.Winner.ID || later.Winner.Bounds == nil || later.Seconds != first.Seconds {
			t.Errorf("%+v became %+v", first.Winner, later.Winner)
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
