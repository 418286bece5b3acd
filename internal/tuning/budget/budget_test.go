package budget

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

// costing is a problem whose shortest pass takes so long.
func costing(pass time.Duration, weight float64) Problem {
	return Problem{Weight: weight, Calls: 1, Setup: pass - Overhead}
}

func with(p Problem, change func(*Problem)) Problem {
	change(&p)
	return p
}

func frequent(p *Problem) { p.Calls = 1000 }
func settled(p *Problem)  { p.Settled = true }

// play runs a round in which each pass takes its allowance times pace.
func play(turns []Turn, left time.Duration, pace float64) (allowances []Allowance, leftOver time.Duration) {
	for _, turn := range turns {
		a := turn(left)
		allowances = append(allowances, a)
		left -= time.Duration(pace * float64(max(0, a.Time)))
	}
	return allowances, left
}

func longTurns(b Budget, queue []Problem) (turns []Turn) {
	for i := range queue {
		turns = append(turns, func(left time.Duration) Allowance { return Allowance{Time: b.LongPass(queue[i:], left)} })
	}
	return turns
}

// rounds plan each kind of round with the whole budget.
var rounds = map[string]func(Budget, []Problem) []Turn{
	"equal":  func(b Budget, queue []Problem) []Turn { return b.ShareEqually(queue, b.Total) },
	"weight": func(b Budget, queue []Problem) []Turn { return b.ShareByWeight(queue, b.Total) },
	"long":   longTurns,
}

func describe(allowances []Allowance) string {
	names := map[Skip]string{TooBig: "too-big", RanOut: "ran-out"}
	var words []string
	for _, a := range allowances {
		words = append(words, cmp.Or(names[a.Skip], a.Time.Round(ms).String()))
	}
	return fmt.Sprint(words)
}

func TestAllowances(t *testing.T) {
	heavy, light := costing(sec, 3), costing(sec, 1)
	for _, tc := range []struct {
		round, name string
		budget      Budget
		queue       []Problem
		pace        float64
		want        string
	}{
		{"equal", "no problems", Budget{Total: sec}, nil, 1, "[]"},
		{"equal", "half of the spare time waits", Budget{Total: 11 * sec}, []Problem{light}, 1, "[6s]"},
		{"equal", "a lone problem may take it all", Budget{Total: 20 * sec}, []Problem{costing(20*sec, 1)}, 1, "[20s]"},
		{"equal", "weight plays no part", Budget{Total: 10 * sec}, []Problem{light, heavy}, 1, "[3s 2.5s]"},
		{"equal", "unused time goes to the next", Budget{Total: 10 * sec}, []Problem{heavy, light}, 0.5, "[3s 4s]"},
		{"equal", "no huge problem where not all fit", Budget{Total: 20 * sec}, []Problem{costing(20*sec, 3), light}, 1, "[too-big 10.5s]"},
		{"equal", "a frequent problem keeps its time", Budget{Total: 3 * sec}, []Problem{heavy, heavy, heavy, with(light, frequent)}, 1, "[1s 1s ran-out 1s]"},
		{"equal", "the limit for one problem", Budget{100 * sec, 2 * sec}, []Problem{light}, 1, "[1.9s]"},

		{"weight", "two thirds go by weight", Budget{Total: 12 * sec}, []Problem{heavy, light}, 1, "[6s 2s]"},
		{"weight", "the last third pays for light problems", Budget{Total: 6 * sec}, []Problem{heavy, costing(sec, 0), costing(sec, 0), costing(sec, 0)}, 1, "[4s 1s 1s ran-out]"},
		{"weight", "so does unused time", Budget{Total: 6 * sec}, []Problem{heavy, costing(sec, 0), costing(sec, 0), costing(sec, 0)}, 0.5, "[4s 1s 1s 1s]"},
		{"weight", "a late pass shortens the next", Budget{Total: 12 * sec}, []Problem{heavy, light}, 1.75, "[6s 1.5s]"},
		{"weight", "larger than the budget", Budget{Total: 12 * sec}, []Problem{costing(13*sec, 3), light}, 1, "[too-big 2s]"},

		{"long", "all of it goes by weight", Budget{Total: 12 * sec}, []Problem{heavy, light}, 1, "[9s 3s]"},
		{"long", "a useless share goes to the heavier", Budget{Total: 8 * sec}, []Problem{heavy, light}, 1, "[8s 0s]"},
		{"long", "a settled problem gets none", Budget{Total: 12 * sec}, []Problem{heavy, with(heavy, settled), light}, 1, "[9s 0s 3s]"},
		{"long", "time spent counts toward the limit", Budget{100 * sec, 10 * sec}, []Problem{with(heavy, func(p *Problem) { p.Spent = 4 * sec })}, 1, "[5.5s]"},
	} {
		allowances, _ := play(rounds[tc.round](tc.budget, tc.queue), tc.budget.Total, tc.pace)
		if got := describe(allowances); got != tc.want {
			t.Errorf("%s, %s: got %s, want %s", tc.round, tc.name, got, tc.want)
		}
	}
}

func TestRest(t *testing.T) {
	for _, tc := range []struct {
		round      string
		used, want time.Duration
	}{
		{"equal", 0, 0},
		{"weight", 5 * sec, 15 * sec}, {"weight", 18 * sec, 0},
	} {
		turn := rounds[tc.round](Budget{Total: 30 * sec}, []Problem{costing(sec, 1)})[0]
		if got := turn(30 * sec).Rest(tc.used); got != tc.want {
			t.Errorf("%s: after %s the rest is %s, want %s", tc.round, tc.used, got, tc.want)
		}
	}
}

// forRandomQueues tests every kind of round on the same seeded queues. With alike, only the weights differ in a queue.
func forRandomQueues(t *testing.T, alike bool, holds func(round string, b Budget, queue []Problem, allowances []Allowance, leftOver time.Duration) bool) {
	t.Helper()
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
		b := Budget{Total: time.Duration(between(1e8, 1e12))}
		if seed%4 == 0 {
			b.PerProblem = time.Duration(between(1e9, 1e11))
		}
		queue := make([]Problem, int(between(1, 100)))
		for i := range queue {
			queue[i] = Problem{Calls: int64(between(1, 1e4)), Call: time.Duration(between(1e3, 2e9)), Setup: time.Duration(between(1e3, 1e9))}
			if alike {
				queue[i] = queue[0]
			}
			queue[i].Weight = between(1e-4, 10)
		}
		slices.SortFunc(queue, func(a, b Problem) int { return cmp.Compare(b.Weight, a.Weight) })
		for round, plan := range rounds {
			allowances, leftOver := play(plan(b, queue), b.Total, 1)
			if !holds(round, b, queue, allowances, leftOver) {
				t.Fatalf("seed %d, %s: %+v gave %s to %+v", seed, round, b, describe(allowances), queue)
			}
		}
	}
}

// The last pass starts if its calls fit, so a run may be over by that pass's overhead.
func TestNoMoreIsHandedOutThanThereIs(t *testing.T) {
	forRandomQueues(t, false, func(_ string, _ Budget, _ []Problem, _ []Allowance, leftOver time.Duration) bool {
		return leftOver >= -Overhead
	})
}

func TestAPassIsOfUseAndWithinTheLimit(t *testing.T) {
	forRandomQueues(t, false, func(_ string, b Budget, queue []Problem, allowances []Allowance, _ time.Duration) bool {
		for i, a := range allowances {
			tooLong := b.PerProblem > 0 && a.Time > b.PerProblem
			tooShort := b.PerProblem == 0 && a.Time != 0 && a.Time < queue[i].minPassTime()
			if tooLong || tooShort || a.Skip != "" && a.Time != 0 {
				return false
			}
		}
		return true
	})
}

func TestNoProblemIsSkippedWhereAllFit(t *testing.T) {
	forRandomQueues(t, false, func(round string, b Budget, queue []Problem, allowances []Allowance, _ time.Duration) bool {
		var needed time.Duration
		for _, p := range queue {
			needed += p.minPassTime()
		}
		// By weight, only a third of the budget is sure to be there for shortest passes.
		allFit := round == "equal" && needed <= b.Total || round == "weight" && needed <= b.Total/3
		return !allFit || !slices.ContainsFunc(allowances, func(a Allowance) bool { return a.Skip != "" })
	})
}

func TestAHeavierProblemGetsNoLess(t *testing.T) {
	forRandomQueues(t, true, func(_ string, _ Budget, _ []Problem, allowances []Allowance, _ time.Duration) bool {
		for i := 1; i < len(allowances); i++ {
			if allowances[i].Time > allowances[i-1].Time+time.Microsecond {
				return false
			}
		}
		return true
	})
}

func TestRegionsLeaveTheProblemsTheirPasses(t *testing.T) {
	problems := slices.Repeat([]Problem{{Call: time.Millisecond}}, 10)
	for _, left := range []time.Duration{-time.Second, time.Second, 5 * time.Second, 20 * time.Second, time.Hour} {
		reserve, passes := RegionReserve(problems, left), 10*problems[0].minPassTime()
		if reserve < 0 || reserve > max(0, left-passes) || reserve > max(0, left/3) || reserve == 0 && left > passes {
			t.Errorf("%s of %s are reserved", reserve, left)
		}
		if later := LaterWaves(problems, left); later < 0 || later > max(0, left*3/5) {
			t.Errorf("%s of %s go to later waves", later, left)
		}
	}
}

func TestLimitAndSetup(t *testing.T) {
	const s = time.Second
	for _, tc := range []struct {
		name                           string
		total, limit, firstLimit, paid time.Duration
	}{
		{"a small budget still gives a result, and pays for no set-up", 2 * s, 3500 * time.Millisecond, 10 * s, 0},
		{"set-up leaves most of a budget", 20 * s, 21500 * time.Millisecond, 21500 * time.Millisecond, 5 * s},
		{"a large one pays for all of it", 60 * s, 61500 * time.Millisecond, 61500 * time.Millisecond, 8 * s},
	} {
		b := Budget{Total: tc.total}
		if b.Limit(true) != tc.limit || b.Limit(false) != tc.firstLimit || b.ChargedSetup(8*s) != tc.paid {
			t.Errorf("%s: got %s, %s and %s", tc.name, b.Limit(true), b.Limit(false), b.ChargedSetup(8*s))
		}
	}
}
