package hipblasltbench

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
)

const (
	// keptSolutions are enough to find one that suits several problems.
	keptSolutions = 64
	// longCallMicros is where a warm-up tells a solution's speed. That of a shorter call mostly loads the kernel.
	longCallMicros = 1000
)

// Search times every solution that takes a job, and keeps the program's output at a path. Where the program fails, the
// error is a timing.NoAnswer.
func (r Runner) Search(ctx context.Context, j gemm.Job, path string) (timing.Ranking, error) {
	for _, matrix := range j.Scales {
		if r.Program.helpLine(scaleFlag(matrix)) == "" {
			return timing.Ranking{Unsupported: "this " + name + " has no " + scaleFlag(matrix)}, nil
		}
	}
	if err := os.RemoveAll(path); err != nil {
		return timing.Ranking{}, err
	}
	first, err := r.run(ctx, j, timingFlags(timing.LeastCalls), nil, path)
	if errors.Is(err, errNoSolution) {
		return timing.Ranking{Unsupported: errNoSolution.Error()}, nil
	} else if err != nil {
		return timing.Ranking{}, err
	}
	ranking := timing.Ranking{Default: &timing.Timed{Solution: first[0].Solution, Micros: first[0].Number("us")}}
	flags := timingFlags(timing.SearchCalls(ranking.Default.Micros)) + " --algo_method all"
	if ranking.Default.Micros > longCallMicros {
		flags += " --skip_slow_solution_ratio 0.5" // One whose warm-up takes twice as long as the best's is not timed.
	}
	all, err := r.run(ctx, j, flags, nil, path)
	if err != nil {
		return timing.Ranking{}, err
	}
	for _, res := range all {
		if res.Flaw(name, j, r.Peak(j.Kind)) != "" {
			continue
		}
		timed := timing.Timed{Solution: res.Solution, Micros: res.Number("us")}
		ranking.Solutions = append(ranking.Solutions, timed)
		if res.Index == ranking.Default.Index {
			ranking.Default = &timed // This time was taken as the others were.
		}
	}
	if len(ranking.Solutions) == 0 {
		return timing.Ranking{}, timing.NoAnswer{Err: errors.New(all[0].Flaw(name, j, r.Peak(j.Kind)))}
	}
	slices.SortStableFunc(ranking.Solutions, func(a, b timing.Timed) int { return cmp.Compare(a.Micros, b.Micros) })
	ranking.Solutions = ranking.Solutions[:min(len(ranking.Solutions), keptSolutions)]
	return ranking, nil
}
