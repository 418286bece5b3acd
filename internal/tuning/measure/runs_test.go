package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// tryUntilClear gives the interval of one simulated measurement, in which one run in ten is disturbed.
func tryUntilClear(random *rand.Rand, speedup, noise float64) (Interval, int) {
	run := func() float64 {
		seconds := math.Exp(noise * random.NormFloat64())
		if random.IntN(10) == 0 {
			seconds *= 1 + 5*noise*random.Float64()
		}
		return seconds
	}
	var p Pairs
	for enough := UntilClear(time.Hour); p.Len() == 0 || !enough(p, 0); {
		p.Old, p.New = append(p.Old, run()), append(p.New, run()/speedup)
	}
	return p.RunSpeedup(), p.Len()
}

func TestUntilClear(t *testing.T) {
	const tries = 1000
	for _, tc := range []struct {
		name           string
		speedup, noise float64
		// least and most bound the tries that give a verdict, and pairs their mean length.
		least, most, pairs int
	}{
		{"no change on a quiet machine", 1, 0.005, 0, 0, 10},
		{"no change on a noisy one", 1, 0.05, 0, tries / 100, maxRunPairs},
		{"no change on a very noisy one", 1, 0.3, 0, tries / 100, maxRunPairs},
		{"a large gain ends it soon", 1.5, 0.05, tries, tries, 16},
		{"a small loss is found", 0.93, 0.05, tries * 95 / 100, tries, 35},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		verdicts, covered, pairs := 0, 0, 0
		for range tries {
			s, n := tryUntilClear(random, tc.speedup, tc.noise)
			if s.Wins() || s.Loses() {
				verdicts++
			}
			if s.Low <= tc.speedup && tc.speedup <= s.High {
				covered++
			}
			pairs += n
		}
		if verdicts < tc.least || verdicts > tc.most || covered < tries*95/100 || pairs > tc.pairs*tries {
			t.Errorf("%s: %d verdicts and %d true intervals in %d tries, with %d pairs in all", tc.name, verdicts, covered, tries, pairs)
		}
		t.Logf("%s: %d verdicts, %d true intervals, %d pairs", tc.name, verdicts, covered, pairs)
	}
}
