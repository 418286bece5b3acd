package tuner

import (
	"io"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

func span(low, high int64) gemm.Range {
	return gemm.Range{Top: job(high, 1).Problem, Along: "m", Low: low}
}

func TestProbesAndTheUnseenSize(t *testing.T) {
	for _, tc := range []struct {
		r      gemm.Range
		probes []int64
		unseen int64
	}{
		{span(3, 3), nil, 0}, {span(2, 3), []int64{2}, 2}, {span(5, 8), []int64{7, 6, 5}, 5},
		{span(17, 32), []int64{31, 24, 17}, 23}, {span(33, 63), []int64{62, 48, 33}, 45}, {span(769, 1024), []int64{1023, 896, 769}, 871},
	} {
		if got := probeSizes(tc.r); !slices.Equal(got, tc.probes) || UnsearchedSize(tc.r) != tc.unseen {
			t.Errorf("%s: probes %v, unseen %d", tc.r, got, UnsearchedSize(tc.r))
		}
	}
}

func (f fixture) runRange(budget time.Duration, r gemm.Range, logged gemm.Job) Outcome {
	space := f.space()
	tasks := []Task{{Job: logged, Space: space}, {Job: job(r.High(), 1), Space: space, Range: &r}}
	f.opened, f.spent = nil, map[int64]time.Duration{}
	outcomes, err := (&Tuner{Device: f.fakeDevice, Work: f.work, Log: progress.New(io.Discard), Budget: budget}).Run(f.t.Context(), tasks)
	if err != nil {
		f.t.Fatal(err)
	}
	return outcomes[slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Range != nil })]
}

func TestARangeReachesAsFarAsItsWinnerHolds(t *testing.T) {
	for name, tc := range map[string]struct {
		// From the probe of size 17 on, the candidate behaves so.
		then behaviour
		low  int64
	}{
		"all the way":           {behaviour{hot: 0.5, cold: 0.5}, 17},
		"not where it is level": {behaviour{hot: 1, cold: 1}, 24},
		"nowhere once wrong":    {behaviour{hot: 0.5, cold: 0.5, fails: search.Wrong}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, []behaviour{{hot: 0.5, cold: 0.5}}, func(f fixture) {
				f.onOpen = func() {
					if f.opened[len(f.opened)-1] == 17 {
						f.candidates[0] = tc.then
					}
				}
				o := f.runRange(time.Minute, span(17, 32), job(64, 1))
				if tc.low == 0 && o.Winner != nil || tc.low > 0 && (o.Winner == nil || o.Winner.Low != tc.low) {
					t.Errorf("got %+v, winner %+v", o, o.Winner)
				}
				if f.runRange(time.Minute, span(17, 32), job(64, 1)); len(f.opened) > 0 {
					t.Errorf("a second run opened %v", f.opened)
				}
			})
		})
	}
}

func TestRangesYieldToTheLogsOwnProblems(t *testing.T) {
	inBubble(t, []behaviour{{hot: 0.5, cold: 0.5}}, func(f fixture) {
		if o := f.runRange(time.Second, span(17, 32), job(64, 1)); o.Winner != nil || !slices.Equal(f.opened, []int64{64}) {
			t.Errorf("opened %v for %+v", f.opened, o)
		}
	})
}

func TestAnotherFamilyTakesOverWhereTheWinnerFades(t *testing.T) {
	inBubble(t, []behaviour{{hot: 0.5, cold: 0.5}, {hot: 0.55, cold: 0.55}}, func(f fixture) {
		f.families = true
		f.onOpen = func() {
			f.candidates[0].hot = 0.5
			if f.opened[len(f.opened)-1] == 17 {
				f.candidates[0].hot = 0.9
			}
		}
		if o := f.runRange(time.Minute, span(17, 32), job(64, 1)); o.Winner == nil || o.Winner.ID != "1" || o.Winner.Low != 17 {
			t.Errorf("got %+v", o.Winner)
		}
	})
}
