package kernel

import (
	"fmt"
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// tiled is a family built on gemm.cu, which streams tiles through shared memory and has a core multiply them.
type tiled struct{ core }

// core is what tiled families differ in. Its source is the family's name with .cuh.
type core interface {
	name() Family
	offers(problem gemm.Problem, g gpu.GPU) bool
	// worker takes the bytes of an input element and of a sum.
	worker(t Tiling, size, sumSize int) worker
	// pitch lays out a tile's lines of run elements, so that a warp's reads fall on different banks.
	pitch(alongK bool, run, size int) (pitch int, swizzled bool)
	// work gives the clocks of some multiply-adds, and how many of their reads reach shared memory.
	work(rates gpu.Rates, products, reads, size float64) (clocks, sharedReads float64)
	seedRanges() seedRanges
}

// worker is the threads that share a register tile of m by n. Each step takes k.
type worker struct{ m, n, k, threads, registers int }

// tiledOffers agrees with GT_KERNEL_TYPE of arguments.h. The kernels have every epilogue that is served.
func tiledOffers(p gemm.Problem) bool {
	return slices.Contains([]gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16}, p.AType)
}

// Overlap says when the next kernel of the stream may start.
type Overlap string

// The overlaps. Any but NoOverlap also lets our kernel start while the one before it ends.
const (
	NoOverlap Overlap = "none"
	Late      Overlap = "late"
	Early     Overlap = "early"
)

// overlaps is in the order of arguments.h.
var overlaps = []Overlap{NoOverlap, Late, Early}

// Tiling is a configuration of gemm.cu.
type Tiling struct {
	// TileM and TileN are a worker's share of the result, and the groups the workers of a block.
	TileM  int `yaml:"TileM"`
	TileN  int `yaml:"TileN"`
	GroupM int `yaml:"GroupM"`
	GroupN int `yaml:"GroupN"`
	GroupK int `yaml:"GroupK"`
	Steps  int `yaml:"Steps"`
	Stages int `yaml:"Stages"`
	// The rest is chosen at the launch, and needs no other build.
	SplitK   int     `yaml:"SplitK"`
	Overlap  Overlap `yaml:"Overlap"`
	Prefetch int     `yaml:"Prefetch"`
}

func (t *Tiling) fields() fields {
	return fields{
		"TileM": &t.TileM, "TileN": &t.TileN, "GroupM": &t.GroupM, "GroupN": &t.GroupN, "GroupK": &t.GroupK,
		"Steps": &t.Steps, "Stages": &t.Stages, "SplitK": &t.SplitK, "Prefetch": &t.Prefetch,
	}
}

func (tiled) parameters() []native.Parameter {
	return []native.Parameter{
		native.Numbers("TileM", 0.7, 2, 1, 16),
		native.Numbers("TileN", 0.7, 2, 1, 16),
		native.Numbers("GroupM", 0.7, 2, 1, 1024),
		native.Numbers("GroupN", 0.7, 2, 1, 1024),
		native.Numbers("GroupK", 0.9, 1, 1, 1024),
		native.Numbers("Steps", 1.1, 2, 1, 32),
		native.Numbers("Stages", 1.1, 3, 2, 16),
		native.Numbers("SplitK", 8, 0, 0, maxCluster),
		native.Words("Overlap", 8, "early", "late", "none"),
		native.Numbers("Prefetch", 8, 0, 0, 256),
	}
}

func (tiled) describe(p Plan) (code, launch string) {
	t := p.Kernel
	code = fmt.Sprintf("%dx%d by %dx%dx%d steps %d stages %d", t.TileM, t.TileN, t.GroupM, t.GroupN, t.GroupK, t.Steps, t.Stages)
	return code, fmt.Sprintf("split %d overlap %s prefetch %d", t.SplitK, t.Overlap, t.Prefetch)
}

func (f tiled) layout(p Plan, problem gemm.Problem) Layout {
	t, l := p.Kernel, p.alignments(problem)
	input := problem.AType.Info()
	size, sumSize := int(input.Size), int(input.Accumulator.Size())
	w := f.worker(t, size, sumSize)
	l.BlockM = w.m * t.GroupM
	l.BlockN = w.n * t.GroupN
	l.BlockK = w.k * t.GroupK * t.Steps
	l.Threads = w.threads * t.GroupM * t.GroupN * t.GroupK
	l.A = f.tile(l.A, problem.A(), l.BlockM, l.BlockK, size, l.Threads)
	l.B = f.tile(l.B, problem.B(), l.BlockN, l.BlockK, size, l.Threads)
	l.Registers = w.registers + 40
	// Copies of 2 bytes pass through registers.
	if l.A.Bytes == 2 {
		l.Registers += l.A.Copies
	} else if l.B.Bytes == 2 {
		l.Registers += l.B.Copies
	}
	l.BytesD = min(l.BytesD, alignment(problem.CType.Size(), problem.M, int64(l.BlockM)))
	l.PitchD = l.BlockM
	if l.BlockM%4 == 0 {
		l.PitchD += widest / sumSize
	}
	l.SplitK = t.SplitK
	l.Stages = t.Stages
	l.StageBytes = (l.A.Size + l.B.Size) * size
	l.SumBytes = t.GroupK * l.BlockN * l.PitchD * sumSize
	l.Tiles = l.tilesAt(problem.K)
	l.Shared = l.sharedAt(problem.K)
	l.Overlap = slices.Index(overlaps, t.Overlap)
	l.PrefetchK = t.Prefetch * l.BlockK
	return l
}

func (l Layout) tilesAt(k int64) int { return intmath.CeilDiv(int(k), l.BlockK*l.SplitK) }

// sharedAt agrees with gt_shared_bytes of launch.c.
func (l Layout) sharedAt(k int64) int {
	return max(min(l.Stages, l.tilesAt(k))*l.StageBytes, l.SumBytes)
}

// tile sets how a tile of an operand is copied and laid out.
func (f tiled) tile(o Operand, x gemm.Matrix, width, depth, size, threads int) Operand {
	// A vector with no gaps is a single line, whichever way it was declared.
	if x.Cols == 1 || x.LD == 1 {
		o = Operand{AlongK: o.AlongK != (x.Cols > 1), Alignment: alignment(int64(size), x.Stride)}
	}
	lines, run := depth, width
	if o.AlongK {
		lines, run = width, depth
	}
	o.Bytes = alignment(int64(size), int64(run))
	if !o.Padded {
		o.Bytes = min(o.Bytes, o.Alignment)
		o.Alignment = o.Bytes
	}
	o.Copies = intmath.CeilDiv(width*depth*size/o.Bytes, threads)
	o.Pitch, o.Swizzled = f.pitch(o.AlongK, run, size)
	o.Size = lines * o.Pitch
	return o
}

// residentBlocks is how many blocks the registers of a processor are to hold, with some to spare.
func (l Layout) residentBlocks() int {
	return max(1, min(registerFile/(l.Threads*(l.Registers+8)), 1024/l.Threads, 8))
}

func (t Tiling) inRange() bool {
	positive := []int{t.TileM, t.TileN, t.GroupM, t.GroupN, t.GroupK, t.Steps, t.Stages - 1, t.SplitK, t.Prefetch + 1}
	return slices.Min(positive) >= 1 && slices.Max(positive) <= maxThreads && t.SplitK <= maxCluster && slices.Contains(overlaps, t.Overlap)
}

func (f tiled) check(p Plan, problem gemm.Problem, g gpu.GPU) error {
	switch t := p.Kernel; {
	case !t.inRange() || p.Warpgroups != Warpgroups{}:
		return errRange
	case !Clusters(g) && (t.SplitK > 1 || t.Overlap != NoOverlap):
		return errClusters
	}
	return f.layout(p, problem).checkLimits(p.Pad, problem, g)
}

func (l Layout) checkLimits(pad bool, problem gemm.Problem, g gpu.GPU) error {
	gridY := intmath.CeilDiv(int(problem.N), l.BlockN)
	if problem.N < problem.M {
		gridY = intmath.CeilDiv(int(problem.M), l.BlockM)
	}
	const maxCopies = 64 // More are not worth compiling.
	switch {
	case pad && !l.canPad(problem):
		return errPad
	case l.Threads%32 != 0, l.Threads > maxThreads, l.Registers > min(maxRegisters, registerFile/l.Threads),
		l.Shared > g.BlockShared, l.A.Copies+l.B.Copies > maxCopies:
		return errResources
	case gridY > maxGrid, problem.Batch > maxGrid, max(problem.M, problem.N, problem.K) > maxSize, (l.SplitK-1)*l.Tiles*l.BlockK >= int(problem.K):
		return errGrid
	}
	return nil
}

func (tiled) template() string { return "gemm.cu" }

func (f tiled) defines(p Plan, problem gemm.Problem) []string {
	t, l, bit := p.Kernel, f.layout(p, problem), intmath.BoolToInt
	flags := defines(map[string]int{
		"TILE_M": t.TileM, "TILE_N": t.TileN, "GROUP_M": t.GroupM, "GROUP_N": t.GroupN, "GROUP_K": t.GroupK, "STEPS": t.Steps, "STAGES": t.Stages,
		"BLOCK_M": l.BlockM, "BLOCK_N": l.BlockN, "BLOCK_K": l.BlockK, "THREADS": l.Threads, "RESIDENT": l.residentBlocks(),
		"A_ALONG_K": bit(l.A.AlongK), "BYTES_A": l.A.Bytes, "PITCH_A": l.A.Pitch, "SWIZZLE_A": bit(l.A.Swizzled),
		"B_ALONG_K": bit(l.B.AlongK), "BYTES_B": l.B.Bytes, "PITCH_B": l.B.Pitch, "SWIZZLE_B": bit(l.B.Swizzled),
		"BYTES_D": l.BytesD, "PITCH_D": l.PitchD,
	})
	return append(flags, fmt.Sprintf(`-DCORE="%s.cuh"`, f.name()))
}
