package rocm

import (
	"context"
	"os"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// baseline implements backend.Baseline.
type baseline struct{ comparison rocblasbench.Comparison }

// OpenBaseline implements backend.BaselineTimer.
func (b *Backend) OpenBaseline(_ context.Context, dir string) (_ backend.Baseline, err error) {
	c := b.comparison()
	c.Baseline, c.Library = dir, b.Work.Library()
	c.Dir, err = os.MkdirTemp("", "gemmtune-")
	return baseline{c}, err
}

// Visit makes a visit of each pair, since each sample is a run of the program.
func (b baseline) Visit(ctx context.Context, outcomes []backend.Outcome) ([]measure.Visits, error) {
	jobs, index := make([]gemm.Job, len(outcomes)), map[gemm.Problem]int{}
	for i, o := range outcomes {
		jobs[i], index[o.Problem] = o.Job, i
	}
	visits := make([]measure.Visits, len(outcomes))
	err := b.comparison.Run(ctx, jobs, func(r timing.Result) error {
		if r.Wrong != "" {
			return fault.Gate("%s: %s", r.Problem, r.Wrong)
		}
		i := index[r.Problem]
		for pair := range r.Tuned {
			visits[i] = append(visits[i], measure.Pairs{Old: r.Reference[pair : pair+1], New: r.Tuned[pair : pair+1]})
		}
		return nil
	})
	return visits, err
}

func (b baseline) Close() { _ = os.RemoveAll(b.comparison.Dir) }
