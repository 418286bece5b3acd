package bench

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// timePair gives the speed-up of the second of two kernels, over some processes that have a BLAS to hand.
func timePair(b *testing.B, job gemm.Job, blas string, processes int, kernels func(*worker.Session) (old, challenger *worker.Kernel)) float64 {
	var all measure.Pairs
	for range processes {
		session := worker.NewSession(worker.Setup{
			Command: []string{must(worker.Build(b.Context(), testenv.Compiler(b)))(b)}, Kernels: testenv.Cache(), BLAS: blas,
			Threads: runtime.GOMAXPROCS(0), Limit: time.Minute, NarrowRoutine: worker.BLAS{Extensions: []string{"gemm_bf16bf16f32_"}}.NarrowRoutine(job.Kind),
		}, job)
		old, challenger := kernels(session)
		const sample, limit = 2 * time.Millisecond, 600 * time.Millisecond
		pairs := must(measure.Compare(b.Context(), old.Hot(sample), challenger.Hot(sample), measure.Precise(0.005, limit)))(b)
		session.Close()
		all.Old, all.New = append(all.Old, pairs.Old...), append(all.New, pairs.New...)
	}
	return all.Speedup().Median
}

// printOwn times the best of our own kernels, whether or not it beat the reference in tuning.
func printOwn(b *testing.B, t tuned, jobs []gemm.Job) {
	var speedups []float64
	for _, j := range jobs {
		plan := t.chosen(b, j.Problem)
		speedups = append(speedups, timePair(b, j, openBLAS, 5, func(s *worker.Session) (_, _ *worker.Kernel) { return s.BLAS(), s.Plan(plan) }))
		fmt.Printf("%-32s own kernel %.3fx\n", j.Problem, speedups[len(speedups)-1])
	}
	b.ReportMetric(stats.GeoMean(speedups), "geomean")
	b.ReportMetric(slices.Min(speedups), "worst")
}

// printConvergence times the best of the first candidates against the best of all, afresh.
func printConvergence(b *testing.B, t tuned, jobs []gemm.Job) {
	const early = 40
	var gaps, lengths []float64
	for _, j := range jobs {
		first, last := t.best(b, j.Problem, early), t.best(b, j.Problem, math.MaxInt)
		gain := timePair(b, j, openBLAS, 3, func(s *worker.Session) (_, _ *worker.Kernel) { return s.Plan(first), s.Plan(last) })
		gaps, lengths = append(gaps, 100*(gain-1)), append(lengths, float64(len(t.results[j.Problem].Trials)))
		fmt.Printf("%-32s %3d candidates, %+.1f%% over the best of the first %d\n", j.Problem, len(t.results[j.Problem].Trials), 100*(gain-1), early)
	}
	b.ReportMetric(measure.Median(gaps), "median-gap-%")
	b.ReportMetric(slices.Max(gaps), "worst-gap-%")
	b.ReportMetric(measure.Median(lengths), "median-candidates")
}

// tuned is what a work folder's searches found.
type tuned struct {
	space   search.Space
	results map[gemm.Problem]tuner.Result
}

func readTuned(b *testing.B, work layout.Work) tuned {
	config := must(tensile.ReadConfig(must(layout.YAMLFiles(work.Configs()))(b)[0]))(b)
	t := tuned{must(kernel.Parse(config.Path, config.Groups[0].Parameters()))(b), map[gemm.Problem]tuner.Result{}}
	for _, path := range must(layout.Files(work.Results()))(b) {
		r := must(fileio.ReadJSON[tuner.Result](path))(b)
		t.results[r.Of] = r
	}
	return t
}

// chosen builds a problem's winner or, where the reference stays, its best trial.
func (t tuned) chosen(b *testing.B, p gemm.Problem) shim.Plan {
	if winner := t.results[p].Winner; winner != nil {
		return buildPlan(b, p, winner.Candidate)
	}
	return t.best(b, p, math.MaxInt)
}

// best builds the best of a problem's first trials.
func (t tuned) best(b *testing.B, p gemm.Problem, among int) shim.Plan {
	trials := t.results[p].Trials
	trials = trials[:min(among, len(trials))]
	if len(trials) == 0 {
		b.Fatalf("%s was not searched; give a larger -budget", p)
	}
	// One that may not win counts only if all are like that.
	merit := func(t search.Trial) float64 {
		if t.Barred != "" {
			return t.Score / 1e6
		}
		return t.Score
	}
	best := slices.MaxFunc(trials, func(a, b search.Trial) int { return cmp.Compare(merit(a), merit(b)) })
	return buildPlan(b, p, t.space.Candidate(best.Point))
}

func buildPlan(b *testing.B, p gemm.Problem, c search.Candidate) shim.Plan {
	generator := kernel.Generator{Compiler: testenv.Compiler(b), ISA: must(kernel.FindISA(""))(b)}
	guide := kernel.Guide{Machine: kernel.Machine{ISA: generator.ISA, Threads: runtime.GOMAXPROCS(0)}, Problem: p}
	built := generator.Generate(p, must(guide.Fit(c))(b))
	must(0, generator.Loadable(b.Context(), built.Units))(b)
	return built.Plan
}
