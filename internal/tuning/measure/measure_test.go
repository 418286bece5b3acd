package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func constant(seconds float64) Timer {
	return func(context.Context) (float64, error) { return seconds, nil }
}

func compare(t *testing.T, old, challenger Timer, rule Rule) Pairs {
	t.Helper()
	p, err := Compare(t.Context(), old, challenger, rule)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWarmUpIsNoGain(t *testing.T) {
	launches := 0
	same := func(context.Context) (float64, error) {
		if launches++; launches <= 20 {
			return 130e-6, nil
		}
		return 100e-6, nil
	}
	if s := compare(t, same, same, Precise(0.01, time.Hour)).Speedup(); s.Median != 1 || s.Wins() {
		t.Errorf("a kernel against itself: %+v", s)
	}
}

func TestGoingSecondIsNoGain(t *testing.T) {
	turn := 0
	same := func(context.Context) (float64, error) {
		turn++
		return float64(1 + turn%2), nil
	}
	if s := compare(t, same, same, Precise(0.01, time.Hour)).Speedup(); s.Wins() || s.Loses() {
		t.Errorf("a kernel against itself: %+v", s)
	}
}

func TestNoiseSeldomWinsAndAGainDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	noisy := func(seconds float64) Timer {
		return func(context.Context) (float64, error) { return seconds * math.Exp(0.03*r.NormFloat64()), nil }
	}
	var falseWins, trueWins int
	for range 50 {
		if compare(t, noisy(1), noisy(1), Precise(0.015, time.Hour)).Speedup().Wins() {
			falseWins++
		}
		if compare(t, noisy(1.06), noisy(1), Precise(0.015, time.Hour)).Speedup().Wins() {
			trueWins++
		}
	}
	if falseWins > 3 || trueWins < 48 {
		t.Errorf("of 50, noise won %d and a 6%% gain won %d", falseWins, trueWins)
	}
}

func TestRaceSpendsByCloseness(t *testing.T) {
	for _, tc := range []struct {
		name    string
		seconds float64
		pairs   int
	}{{"far behind", 2, 1}, {"behind", 1.2, 2}, {"close", 1.02, 5}, {"just ahead", 0.99, 15}, {"far ahead", 0.5, 3}} {
		if got := compare(t, constant(1), constant(tc.seconds), UntilRanked(time.Hour)).Len(); got != tc.pairs {
			t.Errorf("%s: %d pairs, want %d", tc.name, got, tc.pairs)
		}
	}
}

func TestPreciseGivesAnIntervalWhateverTheTime(t *testing.T) {
	p := compare(t, constant(3), constant(2), Precise(0.01, 0))
	if want := (Interval{1.5, 1.5, 1.5}); p.Len() != MinPairs || p.Speedup() != want {
		t.Errorf("%d pairs gave %+v", p.Len(), p.Speedup())
	}
}

func TestAFailingTimerStopsIt(t *testing.T) {
	broken := errors.New("broken")
	_, err := Compare(t.Context(), constant(1), func(context.Context) (float64, error) { return 0, broken }, UntilRanked(time.Hour))
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
