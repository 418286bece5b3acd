package tuner

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// threadedDevice's first candidate is threaded. With rewrites, it takes the share of the reference's time that its function
// gives for each m.
type threadedDevice struct {
	regionDevice
	withRewrites func(m int64) float64
}

func (d threadedDevice) Open(ctx context.Context, j gemm.Job) (Bench, error) {
	bench, err := d.regionDevice.Open(ctx, j)
	return threadedBench{bench, d.withRewrites(j.M)}, err
}

func (d threadedDevice) OpenInRegion(ctx context.Context, j, _ gemm.Job) (Bench, error) {
	return d.Open(ctx, j)
}

type threadedBench struct {
	Bench
	share float64
}

func (b threadedBench) Prepare(ctx context.Context, c search.Candidate) (Kernel, error) {
	prepared, err := b.Bench.Prepare(ctx, c)
	if c["which"] != "0" {
		return prepared, err
	}
	return threadedKernel{prepared.(kernel), b.share}, err
}

type threadedKernel struct {
	kernel
	share float64
}

func (k threadedKernel) TimersWithRewrites(rival Kernel, length time.Duration) (rivals, own measure.Timer) {
	return rival.Hot(length), kernel{k.fakeDevice, k.m, behaviour{hot: k.share}}.Hot(length)
}

func (f fixture) runThreaded(m int64, withRewrites func(m int64) float64) Outcome {
	f.spent = map[int64]time.Duration{}
	device := threadedDevice{regionDevice{fakeDevice: f.fakeDevice}, withRewrites}
	tuner := &Tuner{Device: device, Work: f.work, Log: progress.New(io.Discard), Budget: time.Minute}
	outcomes, err := tuner.Run(f.t.Context(), []Task{{Job: job(m, 1), Space: f.space()}})
	if err != nil {
		f.t.Fatal(err)
	}
	return outcomes[0]
}

func TestAThreadedKernelMustWinWithRewrites(t *testing.T) {
	for _, tc := range []struct {
		name             string
		m                int64
		share, onOne     float64
		solution, reason string
	}{
		{"its gain survives", 100, 0.8, 0.9, "0", ""},
		{"a loss gives way to the slower kernel on one thread", 100, 1.5, 0.9, "1", ""},
		{"so does a smaller gain than that kernel's", 100, 0.95, 0.9, "1", ""},
		{"a tie leaves the reference", 100, 1, 1.5, "", "rewrites the operands"},
		{"a long call is not timed so", 20000, 1.5, 0.9, "0", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inBubble(t, []behaviour{fast, {hot: tc.onOne, cold: tc.onOne}}, func(f fixture) {
				o := f.runThreaded(tc.m, func(int64) float64 { return tc.share })
				if o.Solution != tc.solution || !strings.Contains(o.Reason, tc.reason) {
					t.Errorf("the solution is %q: %s", o.Solution, o.Reason)
				}
			})
		})
	}
}

func TestARegionEndsWhereRewritesTakeItsGain(t *testing.T) {
	inBubble(t, []behaviour{fast}, func(f fixture) {
		o := f.runThreaded(900, func(m int64) float64 { return 0.9 * 650 / float64(m) })
		if b := o.Winner.Bounds; b == nil || b.Low[0] != 600 || b.High[0] != 1800 {
			t.Errorf("the region is %v", b)
		}
	})
}

// The threads' gain with rewrites is enough over the reference, but not over one thread, whose own gain is too small.
func TestThreadsWinWhereOneThreadDoesNotBeatTheReference(t *testing.T) {
	inBubble(t, []behaviour{fast, {hot: 0.985, cold: 0.985}}, func(f fixture) {
		if o := f.runThreaded(100, func(int64) float64 { return 0.972 }); o.Solution != "0" {
			t.Errorf("the solution is %q: %s", o.Solution, o.Reason)
		}
	})
}
