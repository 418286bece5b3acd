package tuner

import (
	"testing"
	"time"

	"gemmtune/internal/gemm"
)

func recorded(m, calls int64, seconds float64) gemm.Job {
	j := job(m, calls)
	j.RecordedSeconds = seconds
	return j
}

func TestRecordedTimeDecidesTheBudget(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		// Two problems have 80% of the time, though not most of the flops, and 200 share the rest.
		jobs := []gemm.Job{recorded(20_000, 1, 5), recorded(15_000, 1, 3)}
		for m := range int64(200) {
			jobs = append(jobs, recorded(2000-m, 60, 0.01))
		}
		start := time.Now()
		outcomes := f.run(time.Minute, jobs...)
		if took := time.Since(start); took > 63*time.Second {
			f.t.Errorf("a budget of a minute took %s", took)
		}
		if f.spent[20_000] < 18*time.Second || f.spent[15_000] < 10*time.Second || f.opened[0] != 20_000 {
			f.t.Errorf("the heavy problems got %s and %s, in the order %v", f.spent[20_000], f.spent[15_000], f.opened[:4])
		}
		tuned := 0
		for _, o := range outcomes {
			if o.Status == gemm.Tuned {
				tuned++
			}
		}
		if tuned < 30 {
			f.t.Errorf("only %d problems were tuned", tuned)
		}
	})
}

func TestEveryRecordedProblemGetsAPassWhereAllFit(t *testing.T) {
	inBubble(t, slope(), func(f fixture) {
		for _, o := range f.run(3*time.Second, recorded(100, 1000, 1), recorded(10, 1, 1e-6), job(20, 1)) {
			if o.Status != gemm.Tuned {
				f.t.Errorf("%s is %s: %s", o.Problem, o.Status, o.Reason)
			}
		}
	})
}
