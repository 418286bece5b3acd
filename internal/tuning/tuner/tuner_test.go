package tuner

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// behaviour is a kernel's times, as shares of the reference's hot time.
type behaviour struct {
	hot, cold float64
	fails     search.FailureKind
}

// fakeDevice is a device on the test's own clock, where a problem's reference takes m microseconds.
type fakeDevice struct {
	candidates []behaviour
	// opened lists the m of each pass, and spent the time by m.
	opened []int64
	spent  map[int64]time.Duration
	// onOpen may end the run.
	onOpen func()
	// families puts each candidate in its own.
	families bool
	// jitter multiplies a hot sample.
	jitter func(length time.Duration, b behaviour) float64
}

func (r *fakeDevice) Seeds() []search.Candidate   { return []search.Candidate{{"which": "0"}} }
func (r *fakeDevice) Guide(gemm.Job) search.Guide { return r }

func (r *fakeDevice) Assess(c search.Candidate) (search.Assessment, bool) {
	a := search.Assessment{ID: c["which"], Cost: 1}
	if r.families {
		a.Family = a.ID
	}
	return a, true
}

func (r *fakeDevice) Estimate(p gemm.Job) Estimate {
	if p.N > 1 {
		return Estimate{Refusal: "too big for the memory"}
	}
	return Estimate{Call: time.Duration(p.M) * time.Microsecond}
}

func (r *fakeDevice) Open(_ context.Context, j gemm.Job) (Bench, error) {
	r.opened = append(r.opened, j.M)
	if r.onOpen != nil {
		r.onOpen()
	}
	return kernel{r, j.M, behaviour{hot: 1, cold: 1.2}}, nil
}

// kernel is the bench too, as its reference.
type kernel struct {
	fakeDevice *fakeDevice
	m          int64
	behaviour
}

func (r kernel) Reference() Kernel { return r }
func (r kernel) Close()            {}

func (r kernel) wait(ctx context.Context, d time.Duration) error {
	time.Sleep(d)
	r.fakeDevice.spent[r.m] += d
	return ctx.Err()
}

func (r kernel) Prepare(ctx context.Context, c search.Candidate) (Kernel, error) {
	which, _ := strconv.Atoi(c["which"])
	return kernel{r.fakeDevice, r.m, r.fakeDevice.candidates[which]}, r.wait(ctx, 100*time.Millisecond)
}

func (r kernel) Check(context.Context) error {
	if r.fails != "" {
		return &search.Failure{Kind: r.fails}
	}
	return nil
}

func (r kernel) run(ctx context.Context, share float64, length time.Duration) (float64, error) {
	if r.fails != "" && r.fails != search.Wrong {
		return 0, &search.Failure{Kind: r.fails}
	}
	seconds := share * float64(r.m) * 1e-6
	return seconds, r.wait(ctx, max(length, time.Duration(seconds*1e9)))
}

func (r kernel) Cold(ctx context.Context) (float64, error) { return r.run(ctx, r.cold, 0) }

func (r kernel) Hot(length time.Duration) measure.Timer {
	return func(ctx context.Context) (float64, error) {
		if r.fakeDevice.jitter != nil {
			return r.run(ctx, r.hot*r.fakeDevice.jitter(length, r.behaviour), length)
		}
		return r.run(ctx, r.hot, length)
	}
}

type fixture struct {
	*fakeDevice
	t    *testing.T
	work layout.Work
}

func inBubble(t *testing.T, candidates []behaviour, test func(fixture)) {
	synctest.Test(t, func(t *testing.T) { test(fixture{&fakeDevice{candidates: candidates}, t, layout.Work(t.TempDir())}) })
}

func job(m, calls int64) gemm.Job {
	j := testenv.Job(gemm.F32, "NN", m, 1, 1)
	j.Calls = calls
	return j
}

func (f fixture) space() search.Space {
	axis := search.Axis{Name: "which"}
	for i := range f.candidates {
		axis.Values = append(axis.Values, strconv.Itoa(i))
	}
	return search.Space{axis}
}

func (f fixture) try(ctx context.Context, budget time.Duration, jobs ...gemm.Job) ([]Outcome, error) {
	var tasks []Task
	for _, j := range jobs {
		tasks = append(tasks, Task{Job: j, Space: f.space()})
	}
	f.opened, f.spent = nil, map[int64]time.Duration{}
	return (&Tuner{Device: f.fakeDevice, Work: f.work, Log: progress.New(io.Discard), Budget: budget}).Run(ctx, tasks)
}

func (f fixture) run(budget time.Duration, jobs ...gemm.Job) []Outcome {
	f.t.Helper()
	outcomes, err := f.try(f.t.Context(), budget, jobs...)
	if err != nil {
		f.t.Fatal(err)
	}
	return outcomes
}

// slope never stops getting better, so its search takes whatever time it is given.
func slope() (candidates []behaviour) {
	for i, share := 0, 0.9; i < 1000; i, share = i+1, share*0.98 {
		candidates = append(candidates, behaviour{hot: share, cold: share})
	}
	return candidates
}

func TestAStallInTheFirstSampleSparesNoWinnerItsColdTiming(t *testing.T) {
	inBubble(t, []behaviour{{hot: 0.8, cold: 1.5}}, func(f fixture) {
		samples := 0
		f.jitter = func(time.Duration, behaviour) float64 {
			if samples++; samples == 1 {
				return 800
			}
			return 1
		}
		if o := f.run(time.Minute, job(10, 1000))[0]; !strings.Contains(o.Reason, "cold caches") {
			f.t.Errorf("got %+v", o)
		}
	})
}

func TestWhoWins(t *testing.T) {
	for _, tc := range []struct {
		name             string
		candidates       []behaviour
		solution, reason string
	}{
		{"failures cost only themselves", []behaviour{{0.9, 0.9, ""}, {0.1, 0.1, search.Crashed}, {0.1, 0.1, search.Hung}, {0.5, 0.5, ""}}, "3", ""},
		{"fast and wrong", []behaviour{{0.1, 0.1, search.Wrong}, {0.8, 0.8, ""}}, "1", ""},
		{"nothing works", []behaviour{{0.1, 0.1, search.Wrong}}, "", "every candidate failed"},
		{"a gain too small to count", []behaviour{{0.995, 1, ""}}, "", "no sure gain"},
		{"wins hot and loses cold", []behaviour{{0.8, 1.5, ""}}, "", "cold caches"},
		{"the next best holds up cold", []behaviour{{0.5, 1.5, ""}, {0.8, 1, ""}}, "1", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inBubble(t, tc.candidates, func(f fixture) {
				o := f.run(time.Minute, job(10, 1000))[0]
				if o.Solution != tc.solution || !strings.Contains(o.Reason, tc.reason) || (o.Status == gemm.Tuned) != (tc.solution != "") {
					f.t.Errorf("got %+v", o)
				}
			})
		})
	}
}

func TestBudgetGoesWhereTheTimeIs(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		start := time.Now()
		f.run(time.Minute, job(100, 1), job(200, 1000), job(300, 10))
		if took := time.Since(start); took > time.Minute || took < 40*time.Second {
			f.t.Errorf("a budget of a minute took %s", took)
		}
		if !slices.Equal(f.opened[:4], []int64{200, 300, 100, 200}) || f.spent[200] < 4*f.spent[300] {
			f.t.Errorf("passes %v spent %v", f.opened, f.spent)
		}
	})
}

func TestOnlyNewWorkOrALargerBudgetReopens(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first := f.run(10*time.Second, job(100, 1))[0]
		if f.run(5*time.Second, job(100, 7)); len(f.opened) > 0 {
			f.t.Errorf("other calls and a smaller budget opened %v", f.opened)
		}
		if f.run(10*time.Second, job(100, 1), job(50, 1)); slices.Contains(f.opened, 100) || !slices.Contains(f.opened, 50) {
			f.t.Errorf("a new problem opened %v", f.opened)
		}
		if later := f.run(20*time.Second, job(100, 1))[0]; later.Seconds >= first.Seconds {
			f.t.Errorf("a larger budget went from %+v to %+v", first.Winner, later.Winner)
		}
	})
}

func TestSkips(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		jobs := []gemm.Job{job(5e6, 1), testenv.Job(gemm.F32, "NN", 1000, 2, 1)}
		for m := range int64(100) {
			jobs = append(jobs, job(100-m, 1))
		}
		o := f.run(5*time.Second, jobs...)
		for i, want := range map[int]string{0: "too big for the budget", 1: "too big for the memory", 2: "", 80: "ran out"} {
			if !strings.Contains(o[i].Reason, want) || (o[i].Status == gemm.Skipped) != (want != "") {
				f.t.Errorf("%s: %s, %q; want %q", o[i].Problem, o[i].Status, o[i].Reason, want)
			}
		}
		if again := f.run(5*time.Second, jobs...); len(f.opened) > 0 || again[80].Reason != o[80].Reason {
			f.t.Errorf("the same budget opened %v", f.opened)
		}
		if larger := f.run(5*time.Minute, jobs...); larger[80].Status != gemm.Tuned {
			f.t.Errorf("a larger budget left %+v", larger[80])
		}
	})
}

func TestHeavyProblemsLeaveRoomForCheapOnes(t *testing.T) {
	inBubble(t, []behaviour{{0.9, 0.9, ""}}, func(f fixture) {
		var jobs []gemm.Job
		for m := range int64(200) {
			jobs = append(jobs, job(60000-m, 1))
		}
		for m := range int64(20) {
			jobs = append(jobs, job(100-m, 1))
		}
		o := f.run(time.Minute, jobs...)
		if o[0].Status != gemm.Tuned || o[100].Status != gemm.Skipped || o[219].Status != gemm.Tuned {
			f.t.Errorf("the heaviest is %s, a later heavy one %s and the lightest %s", o[0].Status, o[100].Status, o[219].Status)
		}
	})
}

func TestOneDisturbedPairDoesNotEndAProof(t *testing.T) {
	p := measure.Pairs{Old: []float64{1.2, 1.2, 0.9, 1.2, 1.2, 1.2}, New: []float64{1, 1, 1, 1, 1, 1}}
	rule := extendIfPromising(measure.Precise(0.01, 0))
	for !rule(p, time.Second) {
		p.Old, p.New = append(p.Old, 1.2), append(p.New, 1)
	}
	if !p.Speedup().Wins() {
		t.Errorf("it stopped at %+v after %d pairs", p.Speedup(), p.Len())
	}
}

func TestInterruptionLosesOnePass(t *testing.T) {
	inBubble(t, []behaviour{{0.5, 0.5, ""}}, func(f fixture) {
		ctx, cancel := context.WithCancel(f.t.Context())
		f.onOpen = func() {
			if len(f.opened) == 2 {
				cancel()
			}
		}
		jobs := []gemm.Job{job(300, 1), job(200, 1), job(100, 1)}
		if _, err := f.try(ctx, time.Minute, jobs...); !errors.Is(err, context.Canceled) {
			f.t.Fatalf("got %v", err)
		}
		if f.run(time.Minute, jobs...); !slices.Equal(f.opened, []int64{200, 100}) {
			f.t.Errorf("the rerun opened %v", f.opened)
		}
	})
}

func TestADamagedResultIsTunedAgain(t *testing.T) {
	inBubble(t, []behaviour{{0.5, 0.5, ""}}, func(f fixture) {
		f.run(time.Minute, job(100, 1))
		paths, _ := layout.Files(f.work.Results())
		if err := os.Truncate(paths[0], 50); err != nil {
			f.t.Fatal(err)
		}
		if o := f.run(time.Minute, job(100, 1))[0]; len(f.opened) != 1 || o.Status != gemm.Tuned {
			f.t.Errorf("opened %v and got %+v", f.opened, o)
		}
	})
}
