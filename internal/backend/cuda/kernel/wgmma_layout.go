package kernel

import (
	"slices"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

const (
	wgmmaRows, warpgroupThreads = 64, 128
	// lineBytes and rawLineBytes are GT_LINE and GT_RAW_LINE of arguments.h.
	lineBytes, rawLineBytes = 128, lineBytes + widest
	// The swizzle repeats after so many lines, so tiles and boxes start on a multiple of them.
	swizzleLines = 8
	maxBoxLines  = 256
	// barrierBytes are those of one stage. The sums of a split k take as many.
	barrierBytes = 3 * 8
	// The registers that these roles keep when they give the rest to the consumers.
	producerRegisters, converterRegisters = 32, 80
)

// TMALayout is the part of a Layout that only wgmma.cu has. The launch needs its exported fields.
type TMALayout struct {
	Left, Right TMAOperand
	// StoreLines columns of D pass through shared memory at a time. With 0, D is written from the registers.
	StoreLines     int
	barriersOffset int
	// promotes says that sums leave the tensor cores after each stage, and converts that a block has a converter.
	promotes, converts bool
	// consumerRegisters is 0 where a consumer keeps its equal share. Either way it has registerLimit.
	consumerRegisters, registerLimit int
}

// TMAOperand is how the tiles of A or B are loaded.
type TMAOperand struct {
	// Raw says that it is unaligned, and is realigned in shared memory.
	Raw      bool
	BoxLines int
	matrix   gemm.Matrix
	element  gemm.DType
	alongK   bool
	// A tile has so many lines and bytes, and comes through so many tensor maps.
	lines, bytes, maps int
}

// tmaOperand agrees with struct Operand of wgmma_operand.cuh. The sharers each load a part of a tile.
func tmaOperand(o Operand, x gemm.Matrix, element gemm.DType, width, sharers int) TMAOperand {
	size := int(element.Size())
	square := lineBytes / size
	t := TMAOperand{Raw: !o.Padded && o.Alignment < widest, matrix: x, element: element, alongK: o.AlongK, maps: 1}
	t.lines = intmath.RoundUp(width, square)
	switch {
	case t.Raw:
		t.BoxLines, t.maps = swizzleLines, widest/size
		t.bytes = intmath.RoundUp(t.lines*rawLineBytes, swizzleLines*lineBytes)
		return t
	case o.AlongK:
		t.lines = width
		t.BoxLines = width / (sharers * intmath.CeilDiv(width, sharers*maxBoxLines))
	default:
		t.BoxLines = square / sharers
	}
	t.bytes = t.lines * lineBytes
	return t
}

func (t TMAOperand) canLoad(p gemm.Problem) bool {
	if t.Raw {
		// Members of a batch might be misaligned differently.
		return !p.AType.Float8() && (p.Batch == 1 || t.matrix.Stride == 0)
	}
	return t.BoxLines%swizzleLines == 0 && t.lines%t.BoxLines == 0 && t.matrix.Stride >= 0
}

// loadingWarps gives raw tiles, which are many small boxes, all the producer's warps.
func (t TMALayout) loadingWarps() int {
	if t.Left.Raw || t.Right.Raw {
		return 4
	}
	return 1
}

func (warpgroups) layout(p Plan, problem gemm.Problem) Layout {
	w, l := p.Warpgroups, p.alignments(problem)
	t, size := &l.TMA, int(problem.AType.Size())
	if w.Swap {
		l.BlockM, l.BlockN = w.Columns, w.blockRows()
		t.Left = tmaOperand(l.B, problem.B(), problem.BType, l.BlockN, w.ClusterColumns)
		t.Right = tmaOperand(l.A, problem.A(), problem.AType, l.BlockM, w.ClusterRows)
	} else {
		l.BlockM, l.BlockN = w.blockRows(), w.Columns
		t.Left = tmaOperand(l.A, problem.A(), problem.AType, l.BlockM, w.ClusterColumns)
		t.Right = tmaOperand(l.B, problem.B(), problem.BType, l.BlockN, w.ClusterRows)
	}
	for _, o := range []*Operand{&l.A, &l.B} {
		if o.Alignment < widest {
			o.Alignment = size
		}
	}
	l.BlockK = lineBytes / size
	l.BytesD = min(l.BytesD, alignment(problem.CType.Size(), problem.M))
	l.SplitK, l.Stages = w.SplitK, w.Stages
	l.Tiles = l.tilesAt(problem.K)
	l.Overlap = slices.Index(overlaps, w.Overlap)
	l.PrefetchK = w.Prefetch * l.BlockK
	t.promotes = p.Emulates() || problem.AType.Float8() && !problem.FastAccumulation
	t.converts = p.Emulates() || t.Left.Raw || t.Right.Raw
	t.StoreLines = w.storeLines(problem.CType)
	l.Threads = warpgroupThreads * (w.Consumers + 1 + intmath.BoolToInt(t.converts))
	l.divideShared(p)
	l.divideRegisters(p)
	return l
}

func (w Warpgroups) storeLines(result gemm.DType) int {
	switch {
	case result.Size() != 2 || w.SplitK > 1:
		return 0
	case w.Columns%64 == 0:
		return 64
	case !w.Swap && w.Columns%32 == 0:
		return 32
	case !w.Swap && w.Columns%16 == 0 && w.Columns > 16:
		return 16
	}
	return 0
}

func (l *Layout) buffersBytes(w Warpgroups) int {
	return w.Consumers * 2 * l.TMA.StoreLines * lineBytes
}

func (l *Layout) divideShared(p Plan) {
	w, t := p.Warpgroups, &l.TMA
	l.StageBytes = t.Left.bytes + t.Right.bytes
	if p.Emulates() {
		l.StageBytes += w.Columns * lineBytes
	}
	t.barriersOffset = w.Stages*l.StageBytes + l.buffersBytes(w)
	if w.SplitK > 1 { // The f32 sums take the place of the stages.
		const fragmentBytes = 4 * wgmmaRows * 8
		t.barriersOffset = max(t.barriersOffset, w.Consumers*intmath.RoundUp(w.RowBlocks*w.Columns/8, w.SplitK)*fragmentBytes)
	}
	l.Shared = t.barriersOffset + (w.Stages+1)*barrierBytes
	l.SumBytes = l.Shared // A short k needs no less.
}

func (l *Layout) divideRegisters(p Plan) {
	const addresses, leftParts, mostPerConsumer, unit = 26, 32, 240, 8
	w, t := p.Warpgroups, &l.TMA
	l.Registers = addresses + (w.RowBlocks+intmath.BoolToInt(t.promotes))*w.Columns/2 + leftParts*intmath.BoolToInt(p.Emulates())
	equal := registerFile / (l.Threads * w.Resident) / unit * unit
	kept := producerRegisters + converterRegisters*intmath.BoolToInt(t.converts)
	unequal := min(mostPerConsumer, (equal*l.Threads/warpgroupThreads-kept)/w.Consumers/unit*unit)
	// The assembler asks that the operands of one instruction fit the equal share.
	oneInstruction := addresses + w.Columns/2 + unit*intmath.BoolToInt(p.Emulates())
	switch {
	case t.converts && equal < converterRegisters, oneInstruction > equal:
		t.registerLimit = 0
	case unequal <= equal || l.Registers+4*unit <= equal:
		t.registerLimit = min(equal, maxRegisters)
	default:
		t.registerLimit, t.consumerRegisters = unequal, unequal
	}
}

// numbers is the struct gt_wgmma_plan.
func (t TMALayout) numbers(w Warpgroups) []int {
	bit := intmath.BoolToInt
	return []int{w.ClusterRows, w.ClusterColumns, bit(w.Swap), w.Band, t.StoreLines, bit(t.Left.Raw), t.Left.BoxLines, bit(t.Right.Raw), t.Right.BoxLines}
}
