package tuning

import (
	"context"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/gemm"
)

// withoutGEMV takes out the sizes that rocBLAS runs with gemv kernels, and gives their problems' outcomes. It asks
// rocBLAS, whose rules for that change between releases.
func (t *Tuner) withoutGEMV(ctx context.Context, sizes []*size) (rest []*size, skipped []backend.Outcome, err error) {
	var jobs []gemm.Job
	for _, s := range sizes {
		if t.Comparison.Program.MayUseGEMV(s.Problem) {
			jobs = append(jobs, s.jobs...)
		}
	}
	bench := t.Comparison
	bench.Dir = t.Work.Path("make", "trial"+t.Part)
	routes, err := bench.Routes(ctx, jobs)
	if err != nil {
		return nil, nil, err
	}
	reachesTensile := func(j gemm.Job) bool {
		return routes[j.Problem].Err != nil || routes[j.Problem].To != rocblasbench.ToGEMV
	}
	for _, s := range sizes {
		if slices.ContainsFunc(s.jobs, reachesTensile) {
			rest = append(rest, s)
			continue
		}
		for _, j := range s.jobs {
			skipped = append(skipped, backend.Outcome{Job: j, Status: gemm.Skipped, Reason: rocblasbench.GEMVReason})
		}
	}
	return rest, skipped, nil
}
