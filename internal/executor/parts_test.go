package executor

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/backend"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func request(jobs ...gemm.Job) backend.TuneRequest {
	return backend.TuneRequest{Logged: jobs, Configs: []tensile.Config{{Path: "a.yaml", Groups: []tensile.Group{{Jobs: jobs}}}}}
}

func TestSplitDealsEachProblemOnceAndKeepsFamiliesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var jobs []gemm.Job
		for i, m := range rapid.SliceOf(rapid.Int64Range(1, 20)).Draw(t, "m") {
			jobs = append(jobs, testenv.Job(gemm.F32, "NN", m, 8, 8))
			jobs[i].LDA += int64(i)
		}
		n := rapid.IntRange(1, 8).Draw(t, "n")
		parts, home, names, dealt := Split(request(jobs...), n), map[int64]int{}, map[string]bool{}, 0
		for i, part := range parts {
			names[part.Configs[0].Path] = true
			if !slices.Equal(part.Logged, part.Configs[0].Jobs()) {
				t.Fatalf("part %d has other problems in its config than in its log", i)
			}
			for _, j := range part.Logged {
				if at, seen := home[j.M]; seen && at != i {
					t.Fatalf("m = %d is in parts %d and %d", j.M, at, i)
				}
				home[j.M], dealt = i, dealt+1
			}
		}
		if dealt != len(jobs) || len(names) != len(parts) || len(parts) != min(n, len(home)) {
			t.Fatalf("%d of %d problems in %d parts with %d names", dealt, len(jobs), len(parts), len(names))
		}
	})
}

func TestJoinFailsOnlyIfEveryPartDid(t *testing.T) {
	heavy, light := testenv.Job(gemm.F32, "NN", 9, 8, 8), testenv.Job(gemm.F32, "NN", 1, 8, 8)
	parts, lost := Split(request(light, heavy), 2), Result{Name: "GPU 1", Err: errors.New("it fell off the bus")}
	good := Result{Tuning: backend.Tuning{Outcomes: []backend.Outcome{{Job: heavy, Status: gemm.Tuned}}, Logic: []string{"x"}}}
	all, err := Join(parts, []Result{good, lost})
	want := []backend.Outcome{good.Tuning.Outcomes[0], {Job: light, Status: gemm.Skipped, Reason: "GPU 1 failed"}}
	if err != nil || !reflect.DeepEqual(all.Outcomes, want) || len(all.Logic) != 1 || !strings.Contains(all.Failed.Error(), "GPU 1: it fell") {
		t.Errorf("got %+v, %v", all, err)
	}
	if _, err := Join(parts, []Result{lost, lost}); err == nil {
		t.Error("the stage succeeds without any result")
	}
}
