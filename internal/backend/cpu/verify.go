package cpu

import (
	"context"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
)

// Tools names the compiler and the BLAS, which is "" where there is none.
func (b *Backend) Tools() (compiler, blas string) {
	return b.generator.Compiler.Version, b.blas.Description
}

// Subjects implements backend.Verifier.
func (b *Backend) Subjects(kind gemm.Kind) ([]backend.Subject, error) {
	specimens, err := native.ReadSpecimens(configs.CPUSpecimens, b.ParseSpace)
	return b.SubjectsOf(specimens, kind, func(p gemm.Problem, plan kernel.Plan) [3]int64 {
		edges := [3]int64{int64(plan.TileRows(kernel.ViewOf(p, plan.Swap))), int64(plan.ThreadTile[1]), int64(max(4, plan.DepthU))}
		if plan.Swap {
			edges[0], edges[1] = edges[1], edges[0]
		}
		return edges
	}), err
}

// examiner gives each case a process of its own, with an unmapped page against each matrix.
type examiner struct {
	device
	specimens native.Specimens
}

// Examiner implements backend.Verifier. Calls of it must not overlap.
func (b *Backend) Examiner(ctx context.Context) (backend.Examiner, error) {
	specimens, err := native.ReadSpecimens(configs.CPUSpecimens, b.ParseSpace)
	if err != nil {
		return nil, err
	}
	d, err := b.device(ctx, nil)
	return examiner{d, specimens}, err
}

func (e examiner) Close() {}

func (e examiner) Examine(ctx context.Context, subject string, job gemm.Job) (backend.Accuracy, error) {
	setup := e.setup(job)
	setup.Placement = []worker.Placement{worker.FenceAfter, worker.FenceBefore}[(job.M+job.N+job.K)%2]
	b := &bench{device: e.device, problem: job.Problem, Session: worker.NewSession(setup, job)}
	defer b.Close()
	return e.specimens.Examine(ctx, subject, b, b.Library(subject == backend.LibraryOther && e.hasBLAS(job.Kind)))
}
