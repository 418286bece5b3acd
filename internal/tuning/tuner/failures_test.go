package tuner

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// faultyDevice asks fail before each hot sample. which is a candidate's name, or "" for the reference, and built lists
// the candidates of the pass so far.
type faultyDevice struct {
	*fakeDevice
	fail  func(which string, built []string) error
	built []string
}

func (d *faultyDevice) Open(ctx context.Context, j gemm.Job) (Bench, error) {
	b, err := d.fakeDevice.Open(ctx, j)
	d.built = nil
	return faultyKernel{b.(kernel), d, ""}, err
}

type faultyKernel struct {
	kernel
	device *faultyDevice
	which  string
}

func (k faultyKernel) Reference() Kernel { return k }

func (k faultyKernel) Prepare(ctx context.Context, c search.Candidate) (Kernel, error) {
	sound, err := k.kernel.Prepare(ctx, c)
	k.device.built = append(k.device.built, c["which"])
	return faultyKernel{sound.(kernel), k.device, c["which"]}, err
}

func (k faultyKernel) Hot(length time.Duration) measure.Timer {
	return func(ctx context.Context) (float64, error) {
		if err := k.device.fail(k.which, k.device.built); err != nil {
			return 0, err
		}
		return k.kernel.Hot(length)(ctx)
	}
}

// runFaulty tunes one problem, and gives the candidates that are stored as failed too.
func (f fixture) runFaulty(budget time.Duration, fail func(which string, built []string) error) (o Outcome, failed []string) {
	t := Tuner{Device: &faultyDevice{fakeDevice: f.fakeDevice, fail: fail}, Work: f.work, Log: progress.New(io.Discard), Budget: budget}
	tasks := []Task{{Job: job(10, 1), Space: f.space()}}
	f.spent = map[int64]time.Duration{}
	outcomes, err := t.Run(f.t.Context(), tasks)
	testenv.Must(f.t, err)
	stored, _ := fileio.ReadJSON[Result](t.resultPath(t.bySize[0]))
	for _, trial := range stored.Trials {
		if trial.Failure != nil {
			failed = append(failed, trial.ID)
		}
	}
	return outcomes[0], failed
}

var (
	errCrashed = &search.Failure{Kind: search.Crashed}
	threeSound = []behaviour{{0.3, 0.3, ""}, {0.5, 0.5, ""}, {0.7, 0.7, ""}}
)

func sound(string, []string) error { return nil }

func failIf(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}

func TestACrashIsChargedToTheKernelThatCrashed(t *testing.T) {
	referenceCrashed := false
	for _, tc := range []struct {
		name       string
		candidates []behaviour
		fail       func(which string, built []string) error
		winner     string
		failed     []string
	}{
		{"the leader, after its check", threeSound, func(which string, built []string) error {
			return failIf(which == "0" && len(built) > 1, errCrashed)
		}, "1", []string{"0"}},
		{"the leader, beside a wrong candidate", []behaviour{{0.3, 0.3, ""}, {0.5, 0.5, search.Wrong}}, func() func(string, []string) error {
			crashes := 0
			return func(which string, built []string) error {
				if which == "0" && len(built) > 1 {
					crashes++
				}
				return failIf(which == "0" && crashes == 1, errCrashed)
			}
		}(), "0", []string{"1"}},
		{"the reference, once", threeSound, func(which string, built []string) error {
			crashes := which == "" && len(built) > 0 && !referenceCrashed
			referenceCrashed = referenceCrashed || crashes
			return failIf(crashes, errCrashed)
		}, "0", nil},
		{"the reference, for good", threeSound, func(which string, built []string) error {
			return failIf(which == "" && len(built) > 0, errCrashed)
		}, "", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inBubble(t, tc.candidates, func(f fixture) {
				if o, failed := f.runFaulty(time.Minute, tc.fail); o.Solution != tc.winner || !slices.Equal(failed, tc.failed) {
					f.t.Errorf("the winner is %q (%s), and %q failed", o.Solution, o.Reason, failed)
				}
			})
		})
	}
}

func TestAnEarlierWinnerThatCrashesWinsNoLonger(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		first, _ := f.runFaulty(5*time.Second, sound)
		later, failed := f.runFaulty(10*time.Second, func(which string, _ []string) error { return failIf(which == first.Solution, errCrashed) })
		if later.Status != gemm.Tuned || later.Solution == first.Solution || !slices.Equal(failed, []string{first.Solution}) {
			f.t.Errorf("%s won, then %q, and %q failed", first.Solution, later.Solution, failed)
		}
	})
}

func TestNoMemoryIsNotStored(t *testing.T) {
	inBubble(t, threeSound, func(f fixture) {
		o, failed := f.runFaulty(time.Minute, func(which string, _ []string) error { return failIf(which == "0", fault.ErrNoMemory) })
		if !o.Postponed || o.Status != gemm.Skipped || len(failed) > 0 {
			f.t.Errorf("got %+v, and %q failed", o, failed)
		}
		if o, _ := f.runFaulty(time.Minute, sound); o.Postponed || o.Solution != "0" {
			f.t.Errorf("with memory again: %+v", o)
		}
	})
}

func TestAFullDiskThatAnEarlierReleaseStoredIsForgotten(t *testing.T) {
	inBubble(t, threeSound, func(f fixture) {
		stored := &search.Failure{Kind: search.NoCompile, Reason: "can't write: 'No space left on device'"}
		f.runFaulty(time.Minute, func(which string, _ []string) error { return failIf(which == "0", stored) })
		if o, failed := f.runFaulty(time.Minute, sound); o.Solution != "0" || len(failed) > 0 {
			f.t.Errorf("the winner is %q, and %q failed", o.Solution, failed)
		}
	})
}

func TestPartsKeepEachOthersSkips(t *testing.T) {
	inBubble(t, threeSound, func(f fixture) {
		tasks := []Task{{Job: job(5e6, 1), Space: f.space()}, {Job: job(6e6, 1), Space: f.space()}, {Job: job(10, 1), Space: f.space()}, {Job: job(20, 1), Space: f.space()}}
		newTuner := func() *Tuner {
			device := &fakeDevice{candidates: threeSound, spent: map[int64]time.Duration{}}
			return &Tuner{Device: device, Work: f.work, Log: progress.New(io.Discard), Budget: 5 * time.Second}
		}
		var parts sync.WaitGroup
		for i := range 2 {
			parts.Go(func() {
				if o, err := newTuner().Run(f.t.Context(), []Task{tasks[i], tasks[i+2]}); err != nil || o[0].Status != gemm.Skipped {
					f.t.Errorf("part %d: %+v, %v", i, o, err)
				}
			})
		}
		parts.Wait()
		if left := newTuner().Pending(tasks); left != 0 {
			f.t.Errorf("%d problems are left", left)
		}
	})
}
