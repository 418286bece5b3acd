package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// bestCandidates times the best candidate of each search against cuBLAS on fresh samples, also where it lost.
func bestCandidates(b *testing.B, device *cuda.Backend) (results []result) {
	s, err := device.Session(b.Context())
	testenv.Must(b, err)
	defer s.Close()
	stored := searches(b, device.Work)
	for _, task := range tasks(b, device) {
		i := slices.IndexFunc(stored, func(r tuner.Result) bool { return r.Of == task.Problem })
		if i < 0 {
			b.Errorf("%s was not searched", task.Problem)
			continue
		}
		printFailures(stored[i])
		best := slices.MaxFunc(stored[i].Trials, func(x, y search.Trial) int { return cmp.Compare(x.Score, y.Score) })
		if best.Failure != nil {
			b.Errorf("every candidate for %s failed", task.Problem)
			continue
		}
		r := timeCandidate(b, device, s, task, best)
		r.print()
		results = append(results, r)
	}
	return results
}

func tasks(b *testing.B, device *cuda.Backend) (all []tuner.Task) {
	paths, err := layout.YAMLFiles(device.Work.Configs())
	testenv.Must(b, err)
	for _, path := range paths {
		config, err := tensile.ReadConfig(path)
		testenv.Must(b, err)
		some, err := device.Tasks(config)
		testenv.Must(b, err)
		all = append(all, some...)
	}
	return all
}

func timeCandidate(b *testing.B, device *cuda.Backend, s *worker.Session, task tuner.Task, trial search.Trial) result {
	plan, err := device.Fit(task.Job, task.Space.Candidate(trial.Point))
	testenv.Must(b, err)
	s.Use(task.Job)
	candidate := s.Plan(plan) // The search has built it, and checked it.
	const sample = 2 * time.Millisecond
	pairs, err := measure.Compare(b.Context(), s.Reference().Hot(sample), candidate.Hot(sample), measure.Precise(0.005, 300*time.Millisecond))
	testenv.Must(b, err)
	row := report.Row{Job: task.Job, ReferenceUS: 1e6 * measure.Median(pairs.Old), Speedup: pairs.Speedup().Median, Solution: plan.String()}
	row.TunedUS, row.Reason = row.ReferenceUS/row.Speedup, trial.Barred
	if plan.Emulates() {
		errors, err := candidate.EmulationErrors(b.Context())
		testenv.Must(b, err)
		row.Emulation = &errors
	}
	return newResult(device, row)
}

// printFailures shows the first of each kind, such as a kernel that is less accurate than cuBLAS.
func printFailures(r tuner.Result) {
	shown := map[search.FailureKind]bool{search.Refused: true}
	for _, t := range r.Trials {
		if t.Failure != nil && !shown[t.Failure.Kind] {
			shown[t.Failure.Kind] = true
			fmt.Printf("%s: %s %.300s\n", r.Of, t.ID, t.Failure.Error())
		}
	}
}
