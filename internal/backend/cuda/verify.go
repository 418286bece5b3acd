package cuda

import (
	"context"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
)

// Subjects implements backend.Verifier.
func (b *Backend) Subjects(kind gemm.Kind) ([]backend.Subject, error) {
	specimens, err := native.ReadSpecimens(configs.CUDASpecimens, b.ParseSpace)
	return b.SubjectsOf(specimens, kind, func(p gemm.Problem, plan kernel.Plan) [3]int64 {
		l := plan.Layout(p)
		return [3]int64{int64(l.BlockM), int64(l.BlockN), int64(l.BlockK * plan.Kernel.SplitK)}
	}), err
}

type examiner struct {
	device
	specimens native.Specimens
}

// Examiner implements backend.Verifier.
func (b *Backend) Examiner(ctx context.Context) (backend.Examiner, error) {
	specimens, err := native.ReadSpecimens(configs.CUDASpecimens, b.ParseSpace)
	if err != nil {
		return nil, err
	}
	session, err := b.Session(ctx)
	if err != nil {
		return nil, err
	}
	return examiner{device{b.GPU, session, newBuilds(ctx, session.Generator)}, specimens}, nil
}

func (e examiner) Close() {
	e.session.Close()
	e.builds.close()
}

func (e examiner) Examine(ctx context.Context, subject string, job gemm.Job) (backend.Accuracy, error) {
	bench, _ := e.Open(ctx, job)
	e.session.UseOnce(job)
	return e.specimens.Examine(ctx, subject, bench, e.session.Library(subject == backend.LibraryOther))
}
