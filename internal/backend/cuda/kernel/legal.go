package kernel

import (
	"errors"
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Limits of the hardware, and of what is worth compiling.
const (
	registerFile  = 65536
	mostRegisters = 255
	mostThreads   = 1024
	mostCopies    = 64
	mostGrid      = 65535
	// MostSplit is the largest cluster.
	MostSplit = 16
	// hopper brought clusters, overlapping launches and the f64 instruction that we use.
	hopper = 90
)

// kinds lists the input, result and compute types that cuBLAS has kernels for.
var kinds = [][3]gemm.DType{
	{gemm.F32, gemm.F32, gemm.F32}, {gemm.F64, gemm.F64, gemm.F64},
	{gemm.F16, gemm.F16, gemm.F32}, {gemm.F16, gemm.F32, gemm.F32}, {gemm.F16, gemm.F16, gemm.F16},
	{gemm.BF16, gemm.BF16, gemm.F32}, {gemm.BF16, gemm.F32, gemm.F32},
	{gemm.C32, gemm.C32, gemm.C32}, {gemm.C64, gemm.C64, gemm.C64}, {gemm.I8, gemm.I32, gemm.I32},
}

// Unsupported gives the reason why no plan can serve a kind, or "".
func Unsupported(k gemm.Kind) string {
	switch {
	case k.AType != k.BType || !slices.Contains(kinds, [3]gemm.DType{k.AType, k.CType, k.ComputeType}):
		return "the CUDA back end does not tune " + string(k.AType) + " to " + string(k.CType) + " computed in " + string(k.ComputeType)
	case k.Pointers:
		return "a batch of pointers lies in device memory, where its alignment cannot be seen, so it stays with cuBLAS"
	}
	return ""
}

// Workspace is the most that a plan may need: what PyTorch gives cuBLASLt for a bias, and otherwise cuBLAS's own size.
func Workspace(p gemm.Problem) int64 {
	if p.Epilogue != "" {
		return 1 << 20
	}
	return 32 << 20
}

// Reductions is the set of cuBLASLt's reductions that keep a kind's precision.
func Reductions(k gemm.Kind) int {
	if k.CType == k.ComputeType {
		return InPlace | InComputeType
	}
	return InComputeType
}

// Offers reports whether a family has kernels for a kind on a GPU.
func Offers(family Family, k gemm.Kind, g gpu.GPU) bool {
	floating := !k.AType.Complex() && k.AType != gemm.I8
	switch family {
	case MMA:
		return floating && (g.Capability >= 80 && k.AType.Size() == 2 || g.Capability == hopper)
	case FMA:
		return floating
	}
	return family == Lt
}

// Clusters reports whether a GPU can split k among blocks, and overlap launches.
func Clusters(g gpu.GPU) bool { return g.Capability >= hopper }

// The search asks about a great many plans, so these are made once.
var (
	errFamily    = errors.New("its family has no kernel for these types on this GPU")
	errRange     = errors.New("one of its parameters is out of range")
	errReduction = errors.New("its reduction would lose precision")
	errPad       = errors.New("it has nothing to pad, or the copies would not fit the workspace")
	errClusters  = errors.New("this GPU can neither split k among blocks nor overlap launches")
	errResources = errors.New("it needs more threads, registers or shared memory than a block has")
	errGrid      = errors.New("it needs more blocks than a launch has, or leaves one without work")
)

// Check says why a plan cannot serve a problem. Whether cuBLASLt takes a configuration, only the device can tell.
func (p Plan) Check(problem gemm.Problem, g gpu.GPU) error {
	t := p.Kernel
	numbers := []int{t.TileM, t.TileN, t.GroupM, t.GroupN, t.GroupK, t.Steps, t.Stages - 1, t.SplitK, t.Prefetch + 1}
	switch {
	case !Offers(p.Family, problem.Kind, g):
		return errFamily
	case p.Family == Lt && p.Lt.Reduction&^Reductions(problem.Kind) != 0:
		return errReduction
	case p.Family == Lt && t != Tiling{}:
		return errRange
	case p.Family == Lt:
	case slices.Min(numbers) < 1 || slices.Max(numbers) > mostThreads || t.SplitK > MostSplit || !slices.Contains(overlaps, t.Overlap):
		return errRange
	case !Clusters(g) && (t.SplitK > 1 || t.Overlap != NoOverlap):
		return errClusters
	}
	l := p.Layout(problem)
	if copied := l.Copied(problem); p.Pad && (copied == 0 || copied > float64(Workspace(problem)) || problem.Batch > mostGrid) {
		return errPad
	}
	if p.Family == Lt {
		return nil
	}
	return l.check(problem, t.SplitK, g)
}

// Copied is the bytes of the padded copies, whose columns are rounded up as launch.c does it.
func (l Layout) Copied(p gemm.Problem) (bytes float64) {
	for i, x := range []gemm.Matrix{p.A(), p.B()} {
		if []Operand{l.A, l.B}[i].Padded {
			column, line := int(x.Rows*p.AType.Size()), 128
			if column < 256 {
				line = widest
			}
			bytes += 256 + float64(intmath.CeilDiv(column, line)*line)*float64(x.Cols)*float64(max(1, min(x.Stride, 1)*x.Batch))
		}
	}
	return bytes
}

func (l Layout) check(p gemm.Problem, split int, g gpu.GPU) error {
	size := int(p.AType.Size())
	if l.Threads%32 != 0 || l.Threads > mostThreads || l.Registers > min(mostRegisters, registerFile/l.Threads) || l.Shared > g.BlockShared ||
		l.A.Copies(l.BlockM, l.BlockK, size, l.Threads)+l.B.Copies(l.BlockN, l.BlockK, size, l.Threads) > mostCopies {
		return errResources
	}
	slow := intmath.CeilDiv(int(p.N), l.BlockN)
	if p.N < p.M {
		slow = intmath.CeilDiv(int(p.M), l.BlockM)
	}
	if slow > mostGrid || p.Batch > mostGrid || max(p.M, p.N, p.K) > 1<<26 || (split-1)*l.Tiles*l.BlockK >= int(p.K) {
		return errGrid
	}
	return nil
}
