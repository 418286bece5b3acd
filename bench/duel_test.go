package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/space"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/fileio"
	"gemmtune/internal/gemm"
	"gemmtune/internal/layout"
	"gemmtune/internal/measure"
	"gemmtune/internal/search"
	"gemmtune/internal/shim"
	"gemmtune/internal/tensile"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuner"
)

// duel gives the speed-up of the second of two rivals, over several processes.
func duel(b *testing.B, job gemm.Job, rivals func(*worker.Session) (old, challenger *worker.Rival)) float64 {
	var all measure.Pairs
	for range 3 {
		session := worker.NewSession(worker.Setup{
			Command: []string{must(worker.Build(b.Context(), testenv.Compiler(b)))(b)}, Kernels: testenv.Cache(), BLAS: openBLAS,
			Threads: runtime.GOMAXPROCS(0), Limit: time.Minute,
		}, job)
		old, challenger := rivals(session)
		pairs := must(measure.Compare(b.Context(), old.Hot(2*time.Millisecond), challenger.Hot(2*time.Millisecond), measure.Precise(0.005, 700*time.Millisecond)))(b)
		session.Close()
		all.Old, all.New = append(all.Old, pairs.Old...), append(all.New, pairs.New...)
	}
	return all.Speedup().Median
}

// printOwn times the winners of a search that had no BLAS to fall back on.
func printOwn(b *testing.B, work layout.Work, jobs []gemm.Job) {
	var speedups []float64
	results := readResults(b, work)
	for _, j := range jobs {
		r := results[slices.IndexFunc(results, func(r tuner.Result) bool { return r.Of == j.Problem })]
		plan := code(b, work, r.Of, r.Trials)
		speedups = append(speedups, duel(b, j, func(s *worker.Session) (_, _ *worker.Rival) { return s.BLAS(), s.Plan(plan) }))
		fmt.Printf("%-32s own kernel %.3fx\n", j.Problem, speedups[len(speedups)-1])
	}
	b.ReportMetric(geomean(speedups), "geomean")
	b.ReportMetric(slices.Min(speedups), "worst")
}

// printConvergence times the best of the first candidates against the best of all, afresh.
func printConvergence(b *testing.B, work layout.Work) {
	const early = 40
	var gaps, lengths []float64
	for _, r := range readResults(b, work) {
		job := gemm.Job{Problem: r.Of, Alpha: 1, Beta: map[gemm.BetaClass]gemm.Scalar{gemm.BetaOne: 1}[r.Of.BetaClass]}
		first, last := code(b, work, r.Of, r.Trials[:min(early, len(r.Trials))]), code(b, work, r.Of, r.Trials)
		gain := duel(b, job, func(s *worker.Session) (_, _ *worker.Rival) { return s.Plan(first), s.Plan(last) })
		gaps, lengths = append(gaps, 100*(gain-1)), append(lengths, float64(len(r.Trials)))
		fmt.Printf("%-32s %3d candidates, %+.1f%% over the best of the first %d\n", r.Of, len(r.Trials), 100*(gain-1), early)
	}
	b.ReportMetric(measure.Median(gaps), "median-gap-%")
	b.ReportMetric(slices.Max(gaps), "worst-gap-%")
	b.ReportMetric(measure.Median(lengths), "median-candidates")
}

func readResults(b *testing.B, work layout.Work) []tuner.Result {
	var results []tuner.Result
	for _, path := range must(layout.Files(work.Results()))(b) {
		if r := must(fileio.ReadJSON[tuner.Result](path))(b); len(r.Trials) > 0 {
			results = append(results, r)
		}
	}
	return results
}

// code builds the best of some trials.
func code(b *testing.B, work layout.Work, p gemm.Problem, trials []search.Trial) shim.Plan {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t search.Trial) bool { return t.Barred != "" })
	best := slices.MaxFunc(trials, func(a, b search.Trial) int { return cmp.Compare(a.Score, b.Score) })
	config := must(tensile.ReadConfig(must(layout.YAMLFiles(work.Configs()))(b)[0]))(b)
	s := must(space.Parse(config.Path, config.Groups[0].Parameters()))(b)
	generator := kernel.Generator{Compiler: testenv.Compiler(b), ISA: must(kernel.FindISA(""))(b)}
	guide := space.Guide{Machine: space.Machine{ISA: generator.ISA, Threads: runtime.GOMAXPROCS(0)}, Problem: p}
	built := generator.Generate(p, must(guide.Fit(s.Candidate(best.Point)))(b))
	if err := generator.Loadable(b.Context(), built.Units); err != nil {
		b.Fatal(err)
	}
	return built.Plan
}
