package cuda

import (
	"context"
	"errors"
	"io/fs"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
)

var (
	_ backend.Emulator  = (*Backend)(nil)
	_ backend.Dependent = (*Backend)(nil)
)

// Below these sizes a product fills too few tiles of the tensor cores, or cuBLAS's error is too small to match.
const (
	leastEmulatedSide  = 128
	leastEmulatedDepth = 256
	leastEmulatedFlops = 1 << 28
)

func isExactF32(k gemm.Kind) bool { return k.AType == gemm.F32 && k.MathMode != gemm.MathXF32 }

// Emulating implements backend.Emulator.
func (b *Backend) Emulating() bool {
	kind := gemm.Kind{AType: gemm.F32, BType: gemm.F32, CType: gemm.F32, ComputeType: gemm.F32, TransA: gemm.Trans, TransB: gemm.NoTrans}
	large := gemm.Problem{Kind: kind, M: 4096, N: 4096, K: 4096, Batch: 1, BetaClass: gemm.BetaZero}.Packed()
	return b.EmulateF32 && b.GainsFromEmulation(large)
}

// GainsFromEmulation implements backend.Emulator.
func (b *Backend) GainsFromEmulation(p gemm.Problem) bool {
	large := min(p.M, p.N) >= leastEmulatedSide && p.K >= leastEmulatedDepth && p.Flops() >= leastEmulatedFlops
	return large && isExactF32(p.Kind) && kernel.Offers(kernel.TF32x3, p, b.GPU)
}

// LibraryContents implements backend.Emulator. A library from before the list of its kernels emulates nothing.
func (b *Backend) LibraryContents() (backend.Contents, error) {
	contents, err := library.ReadContents(b.Work.Library())
	if errors.Is(err, fs.ErrNotExist) {
		return contents, nil
	}
	return contents, err
}

// Inputs implements backend.Dependent.
func (b *Backend) Inputs(stage string) ([]backend.Fact, error) {
	if stage == "provision" || !b.Emulating() {
		return nil, nil
	}
	return []backend.Fact{{Name: "--emulate-f32", Value: "true"}}, nil
}

func (b *Backend) forbid(p kernel.Plan) string {
	if p.Emulates() && !b.Emulating() {
		return "it builds f32 from TF32 pieces, which needs --emulate-f32"
	}
	return ""
}

// emulatedPeakGFlops is that of three TF32 products for each one in f32. It lies above the peak of f32 itself.
func emulatedPeakGFlops(g gpu.GPU, k gemm.Kind) float64 {
	k.MathMode = gemm.MathXF32
	return peakGFlops(g, k) / 3
}

// emulatingKernel must also be as accurate as cuBLAS. The tuner checks only the candidates that would lead.
type emulatingKernel struct{ *worker.Kernel }

func (k emulatingKernel) Check(ctx context.Context) error {
	if err := k.Kernel.Check(ctx); err != nil {
		return err
	}
	return k.checkErrors(ctx)
}

func (k emulatingKernel) checkErrors(ctx context.Context) error {
	measured, err := k.EmulationErrors(ctx)
	if err != nil {
		return err
	}
	return native.CheckEmulation(measured)
}
