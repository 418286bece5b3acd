package native

import (
	"fmt"
	"slices"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/tuner"
)

func TestWhichProblemsGetAnUpperHalf(t *testing.T) {
	job := func(m, n, k int64) gemm.Job { return testenv.Job(gemm.F32, "NN", m, n, k) }
	for _, tc := range []struct {
		name string
		jobs []gemm.Job
		want []gemm.Sizes
	}{
		{"few columns", []gemm.Job{job(1000, 4, 1000)}, []gemm.Sizes{{1000, 8, 1000}}},
		{"few rows", []gemm.Job{job(13, 500, 3000)}, []gemm.Sizes{{26, 500, 3000}}},
		{"only where no wider problem is near", []gemm.Job{job(1000, 1, 1000), job(1000, 2, 1000), job(1000, 16, 1000)}, []gemm.Sizes{{1000, 4, 1000}, {1000, 32, 1000}}},
		{"a small operand", []gemm.Job{job(100, 4, 100)}, nil},
		{"no short side", []gemm.Job{job(1000, 17, 1000)}, nil},
		{"gemv has one column", []gemm.Job{testenv.RoutineJob(gemm.Gemv, gemm.F32, "N", 1000, 1000)}, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var tasks []tuner.Task
			for _, j := range tc.jobs {
				tasks = append(tasks, tuner.Task{Job: j})
			}
			var got []gemm.Sizes
			for _, task := range upperHalfTasks(tasks) {
				got = append(got, task.Sizes())
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestARegionIsSplitOnlyWhereItLosesNoSizes(t *testing.T) {
	logged := tuner.Task{Job: testenv.Job(gemm.F32, "NN", 1000, 4, 1000)}
	wide := upperHalfTasks([]tuner.Task{logged})[0]
	const whole = "[m 500..2000, n 2..8, k 500..2000]"
	for _, tc := range []struct {
		name   string
		change func(*tuner.Winner)
		want   string
	}{
		{"a whole region", func(*tuner.Winner) {}, "[m 500..2000, n 2..4, k 500..2000 m 500..2000, n 5..8, k 500..2000]"},
		{"a border moved in", func(w *tuner.Winner) { w.Bounds.High[2] = 1500 }, whole},
		{"fewer leading dimensions", func(w *tuner.Winner) { w.Bounds.NoAlignedLD = true }, whole},
		{"no region", func(w *tuner.Winner) { w.Bounds = nil }, whole},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var outcomes []tuner.Outcome
			for _, task := range []tuner.Task{logged, wide} {
				outcomes = append(outcomes, tuner.Outcome{Task: task, Winner: &tuner.Winner{Bounds: new(gemm.DefaultBounds(task.Problem))}})
			}
			tc.change(outcomes[1].Winner)
			var got []gemm.Bounds
			for _, o := range splitRegions(outcomes) {
				got = append(got, *o.Winner.Bounds)
			}
			if fmt.Sprint(got) != tc.want || *outcomes[0].Winner.Bounds != gemm.DefaultBounds(logged.Problem) {
				t.Errorf("got %v from %v, want %s", got, outcomes[0].Winner.Bounds, tc.want)
			}
		})
	}
}
