package cuda

import (
	"context"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
)

// TestKernels implements backend.Verifier.
func (b *Backend) TestKernels(kind gemm.Kind) ([]backend.TestKernel, error) {
	kernels, err := b.TestKernelsOf(configs.CUDATestKernels, kind, func(p gemm.Problem, plan kernel.Plan) [3]int64 {
		l := plan.Layout(p)
		return [3]int64{int64(l.BlockM), int64(l.BlockN), int64(l.BlockK * l.SplitK)}
	})
	for i := range kernels {
		kernels[i].Epilogues, kernels[i].Pointers = kernel.ServedEpilogues, true
	}
	return kernels, err
}

// CheckerBytes implements backend.Verifier.
func (b *Backend) CheckerBytes() uint64 { return 1 << 30 }

type checker struct {
	device
	candidates native.TestCandidates
}

// NewChecker implements backend.Verifier.
func (b *Backend) NewChecker(ctx context.Context) (backend.ResultChecker, error) {
	candidates, err := b.ReadTestCandidates(configs.CUDATestKernels)
	if err != nil {
		return nil, err
	}
	session, err := b.Session(ctx)
	if err != nil {
		return nil, err
	}
	return checker{device{b.GPU, session, newBuilds(ctx, session.Generator)}, candidates}, nil
}

func (c checker) Close() {
	c.session.Close()
	c.builds.close()
}

func (c checker) Check(ctx context.Context, name string, job gemm.Job) (backend.Accuracy, error) {
	c.session.UseOnce(job)
	if name == backend.LibraryEmulated {
		library := emulatingKernel{c.session.EmulatingLibrary()}
		accuracy, err := library.Accuracy(ctx)
		if err != nil {
			return accuracy, err
		}
		return accuracy, library.checkErrors(ctx)
	}
	return c.candidates.Check(ctx, name, c.benchFor(job), c.session.Library(name == backend.LibraryOther))
}
