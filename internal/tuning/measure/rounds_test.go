package measure

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// visitOf has four pairs that agree on a speed-up, and takes its time on the test's clock.
func visitOf(speedup float64, length time.Duration) Visit {
	time.Sleep(length)
	return Visit{Pairs: Pairs{slices.Repeat([]float64{speedup}, 4), []float64{1, 1, 1, 1}}}
}

// runRounds gives each problem a second, or three on a busy machine.
func runRounds(t *testing.T, problems ...func(elapsed time.Duration) Visit) (findings []Finding, elapsed time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		start, seen := time.Now(), map[int]bool{}
		var err error
		findings, err = Rounds{0.01, time.Second, 3 * time.Second, func(float64) {}}.Run(len(problems), func(i int, first bool) (Visit, error) {
			if first == seen[i] {
				t.Errorf("problem %d: first is %t", i, first)
			}
			seen[i] = true
			return problems[i](time.Since(start)), nil
		})
		if elapsed = time.Since(start); err != nil {
			t.Fatal(err)
		}
	})
	return findings, elapsed
}

func noisy(seed uint64, spread float64) func(time.Duration) Visit {
	random := rand.New(rand.NewPCG(seed, 1))
	return func(time.Duration) Visit {
		return visitOf(2*math.Exp(spread*random.NormFloat64()), 10*time.Millisecond)
	}
}

func TestTimeGoesWhereTheNoiseIs(t *testing.T) {
	f, elapsed := runRounds(t, noisy(1, 0), noisy(2, 0.06), noisy(3, 0.3))
	if steady, mild, wild := len(f[0].Visits), len(f[1].Visits), len(f[2].Visits); steady <= minVisits || mild < 2*steady || wild <= mild || elapsed != 3*time.Second {
		t.Errorf("%d, %d and %d visits in %s", steady, mild, wild, elapsed)
	}
}

func TestASlowProblemGetsItsPairsAndStarvesNoOther(t *testing.T) {
	f, _ := runRounds(t, func(time.Duration) Visit { return visitOf(1, time.Minute) }, noisy(1, 0.3))
	if slow, other := len(f[0].Visits), len(f[1].Visits); slow != 2 || other < 100 {
		t.Errorf("%d and %d visits, want 2 and at least 100", slow, other)
	}
}

func TestOtherWorkIsOutlastedOrSaid(t *testing.T) {
	for _, tc := range []struct {
		name      string
		busyFor   time.Duration
		speedup   float64
		disturbed bool
	}{{"a spell", 2 * time.Second, 2, false}, {"all the time", time.Hour, 50, true}} {
		f, elapsed := runRounds(t, func(elapsed time.Duration) Visit {
			if elapsed >= tc.busyFor {
				return visitOf(2, 10*time.Millisecond)
			}
			v := visitOf(50, 10*time.Millisecond)
			v.Lost = 0.4
			return v
		})
		if got := f[0].Speedup().Median; got != tc.speedup || f[0].Disturbed != tc.disturbed || elapsed > 3*time.Second {
			t.Errorf("%s: %gx after %s, disturbed %t", tc.name, got, elapsed, f[0].Disturbed)
		}
	}
}

func TestAVisitWithoutPairsEndsItsProblem(t *testing.T) {
	f, _ := runRounds(t, func(time.Duration) Visit { return Visit{} }, noisy(1, 0))
	if len(f[0].Visits) != 0 || f[0].Disturbed || len(f[1].Visits) != minVisits {
		t.Errorf("got %+v", f)
	}
}

func TestAFailingVisitStopsTheRounds(t *testing.T) {
	broken := errors.New("broken")
	if _, err := (Rounds{}).Run(1, func(int, bool) (Visit, error) { return Visit{}, broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
