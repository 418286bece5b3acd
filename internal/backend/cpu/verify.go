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

// TestKernels implements backend.Verifier.
func (b *Backend) TestKernels(kind gemm.Kind) ([]backend.TestKernel, error) {
	return b.TestKernelsOf(configs.CPUTestKernels, kind, func(p gemm.Problem, plan kernel.Plan) [3]int64 {
		tile := [3]int64{int64(plan.TileRows(kernel.ViewOf(p, plan.Swap))), int64(plan.ThreadTile[1]), int64(max(4, plan.DepthU))}
		if p.AType.Complex() {
			tile[0], tile[2] = tile[0]/2, tile[2]/2
		}
		if plan.Swap {
			tile[0], tile[1] = tile[1], tile[0]
		}
		return tile
	})
}

// CheckerBytes implements backend.Verifier.
func (b *Backend) CheckerBytes() uint64 { return 64 << 20 }

// checker gives each case a process of its own, with an unmapped page against each matrix.
type checker struct {
	device
	candidates native.TestCandidates
}

// NewChecker implements backend.Verifier. Calls of it must not overlap.
func (b *Backend) NewChecker(ctx context.Context) (backend.ResultChecker, error) {
	candidates, err := b.ReadTestCandidates(configs.CPUTestKernels)
	if err != nil {
		return nil, err
	}
	d, err := b.device(ctx, nil)
	return checker{d, candidates}, err
}

func (c checker) Close() {}

func (c checker) Check(ctx context.Context, name string, job gemm.Job) (backend.Accuracy, error) {
	setup := c.setup(job)
	setup.OwnScalars = true
	setup.Placement = worker.FenceAfter
	if (job.M+job.N+job.K)%2 == 1 {
		setup.Placement = worker.FenceBefore
	}
	b := &bench{device: c.device, job: job, Session: worker.NewSession(setup, job)}
	defer b.Close()
	return c.candidates.Check(ctx, name, b, b.Library(name == backend.LibraryOther && c.hasBLAS(job.Kind)))
}
