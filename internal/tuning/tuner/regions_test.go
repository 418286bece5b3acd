package tuner

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// regionDevice's general kernels behave as its function says for each m.
type regionDevice struct {
	*fakeDevice
	general func(m int64) behaviour
}

func (regionDevice) SwitchVolumes() []float64 { return nil }

func (d regionDevice) Estimate(j gemm.Job) Estimate {
	return Estimate{Call: time.Duration(j.M) * time.Microsecond}
}

func (d regionDevice) OpenInRegion(_ context.Context, j, _ gemm.Job) (Bench, error) {
	return generalBench{kernel{d.fakeDevice, j.M, behaviour{hot: 1, cold: 1.2}}, d.general(j.M)}, nil
}

type generalBench struct {
	kernel
	general behaviour
}

func (b generalBench) Prepare(context.Context, search.Candidate) (Kernel, error) {
	return kernel{b.fakeDevice, b.m, b.general}, nil
}

var fast = behaviour{hot: 0.5, cold: 0.5}

func (f fixture) runRegions(budget time.Duration, general func(int64) behaviour, jobs ...gemm.Job) []Outcome {
	var tasks []Task
	for _, j := range jobs {
		tasks = append(tasks, Task{Job: j, Space: f.space()})
	}
	f.opened, f.spent = nil, map[int64]time.Duration{}
	outcomes, err := (&Tuner{Device: regionDevice{f.fakeDevice, general}, Work: f.work, Log: progress.New(io.Discard), Budget: budget}).Run(f.t.Context(), tasks)
	if err != nil {
		f.t.Fatal(err)
	}
	return outcomes
}

func panels() (jobs []gemm.Job) {
	for m := range int64(1000) {
		jobs = append(jobs, job(m+8, 1))
	}
	return jobs
}

func countSearched(outcomes []Outcome) (searched int) {
	for _, o := range outcomes {
		if len(o.Search) > 0 {
			searched++
		}
	}
	return searched
}

func TestAThousandPanelsNeedAboutTenSearches(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		everywhere := func(int64) behaviour { return fast }
		outcomes := f.runRegions(time.Minute, everywhere, panels()...)
		for _, o := range outcomes {
			if o.Status != gemm.Tuned || (o.Centre == nil) == (o.Winner == nil) {
				t.Fatalf("%s is %s, from %v and %v: %s", o.Problem, o.Status, o.Centre, o.Winner, o.Reason)
			}
		}
		if n := countSearched(outcomes); n > 10 {
			t.Errorf("%d problems were searched", n)
		}
		f.runRegions(time.Minute, everywhere, panels()...)
		if len(f.spent) > 0 {
			t.Errorf("a second run timed %d sizes", len(f.spent))
		}
	})
}

func TestOneDisturbedProbeOfTheCentreCostsNoRegion(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		probes := 0
		slowAtFirst := func(int64) behaviour {
			if probes++; probes == 1 {
				return behaviour{hot: 2, cold: 2}
			}
			return fast
		}
		if w := f.runRegions(time.Minute, slowAtFirst, job(100, 1))[0].Winner; w.Bounds == nil {
			t.Errorf("there is no region: %s", w.NoRegion)
		}
	})
}

func TestTheLightestOfARecordedLogGetAnAnswerAndNoSearch(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		jobs := panels()
		for i := range jobs {
			jobs[i].RecordedSeconds = float64(jobs[i].M)
		}
		everywhere := func(int64) behaviour { return fast }
		outcomes := f.runRegions(time.Minute, everywhere, jobs...)
		var left, total float64
		for _, o := range outcomes {
			total += o.RecordedSeconds
			if o.Status == gemm.Reference && strings.Contains(o.Reason, "lightest") {
				left += o.RecordedSeconds
			} else if o.Status != gemm.Tuned {
				t.Fatalf("%s is %s: %s", o.Problem, o.Status, o.Reason)
			}
		}
		if n := countSearched(outcomes); n > 3 || left == 0 || left > 0.03*total {
			t.Errorf("%d problems were searched, and %.1f%% of the time was left", n, 100*left/total)
		}
		f.runRegions(time.Minute, everywhere, jobs...)
		if len(f.spent) > 0 {
			t.Errorf("a second run timed %d sizes", len(f.spent))
		}
	})
}

func TestAGainBelowTheCostOfFindingARegionGetsNone(t *testing.T) {
	// The calls take 1 us, and the general kernels save 30 and 100 ns of that.
	for share, want := range map[float64]bool{0.97: false, 0.9: true} {
		inBubble(t, []behaviour{fast}, func(f fixture) {
			o := f.runRegions(time.Minute, func(int64) behaviour { return behaviour{hot: share, cold: share} }, job(1, 1))[0]
			if got := o.Winner.Bounds != nil; got != want {
				t.Errorf("at %g of the reference's time, the region is %v", share, o.Winner.Bounds)
			}
		})
	}
}

func TestWhatARegionLeavesOutIsSearchedNext(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		// The first wave's kernels lose on the largest panels.
		general := func(m int64) behaviour {
			if m > 900 && !slices.ContainsFunc(f.opened, func(searched int64) bool { return searched > 700 }) {
				return behaviour{hot: 1.5, cold: 1.5}
			}
			return fast
		}
		outcomes := f.runRegions(time.Minute, general, panels()...)
		if o := outcomes[0]; o.M != 1007 || o.Status != gemm.Tuned || o.Centre != nil && o.Centre.M < 700 {
			t.Errorf("%s is %s, from %v: %s", o.Problem, o.Status, o.Centre, o.Reason)
		}
	})
}

func TestAGroupKeepsTheReferenceWithItsLeader(t *testing.T) {
	inBubble(t, []behaviour{{hot: 1.1, cold: 1}}, func(f fixture) {
		outcomes := f.runRegions(time.Minute, nil, panels()...)
		for _, o := range outcomes {
			if o.Status != gemm.Reference || o.Reason == "" {
				t.Fatalf("%s is %s: %q", o.Problem, o.Status, o.Reason)
			}
		}
	})
}

func TestAGeneralKernelThatIsWrongOnceGetsNoRegion(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		o := f.runRegions(time.Minute, func(m int64) behaviour {
			if m > 100 {
				return behaviour{hot: 0.5, cold: 0.5, fails: search.Wrong}
			}
			return fast
		}, job(100, 1))[0]
		if o.Status != gemm.Tuned || o.Winner.Bounds != nil || !strings.Contains(o.Winner.NoRegion, "wrong") {
			t.Errorf("%s, with %+v", o.Status, o.Winner)
		}
	})
}

func TestARunKeepsToItsBudgetWhateverTheProbesTake(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		// No estimate foresees a general kernel this slow.
		crawling := func(int64) behaviour { return behaviour{hot: 1000, cold: 1000} }
		start := time.Now()
		outcomes := f.runRegions(30*time.Second, crawling, job(1000, 1), job(5000, 1))
		if took := time.Since(start); took > 37*time.Second { // One call of 5 s cannot be stopped here, as a worker can.
			t.Errorf("a budget of 30s took %s", took)
		}
		if o := outcomes[0]; o.Status != gemm.Tuned || o.Winner.Bounds != nil || !strings.Contains(o.Winner.NoRegion, "--budget") {
			t.Errorf("%s, with %+v", o.Status, o.Winner)
		}
	})
}

func TestARegionThatMustNarrowWaitsForTheOthers(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		var probed []int64
		outcomes := f.runRegions(time.Minute, func(m int64) behaviour {
			probed = append(probed, m)
			if m > 1500 {
				return behaviour{hot: 2, cold: 2}
			}
			return fast
		}, job(1000, 1000), job(100, 1))
		if slices.Index(probed, 100) > slices.Index(probed, 1499) || outcomes[0].Winner.Bounds.High[0] != 1500 {
			t.Errorf("the probes were of %v, and gave %v", probed, outcomes[0].Winner.Bounds)
		}
	})
}

func TestAGroupLeavesRoomToGrowWhicheverMemberWasSlowest(t *testing.T) {
	var tasks []*taskState
	for m := int64(32); m < 1000; m += 32 {
		tasks = append(tasks, &taskState{Task: Task{Job: job(m, 1)}})
		tasks[len(tasks)-1].RecordedSeconds = float64(m)
	}
	tasks[16].RecordedSeconds *= 2
	leaders := chooseLeaders(tasks, math.Inf(1), headroom)
	grown := job(1400, 1).Problem
	if !slices.ContainsFunc(leaders, func(task *taskState) bool { return len(leaders) < 8 && task.DefaultRegion().Holds(grown) }) {
		t.Errorf("none of %d leaders reaches m = 1400", len(leaders))
	}
}
