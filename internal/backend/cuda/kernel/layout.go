package kernel

import (
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// widest is the most bytes that one instruction moves.
const widest = 16

// Operand is how a plan reads A or B.
type Operand struct {
	// AlongK says that it is contiguous along k, and Padded that it is read from a copy.
	AlongK, Padded bool
	// Alignment is what its address must be a multiple of, and Bytes the width of one copy into shared memory.
	Alignment, Bytes int
	// Pitch is the distance between the lines of a tile, and Size the tile's elements.
	Pitch, Size int
	Swizzled    bool
}

// Layout is what follows from a plan and a problem. For cuBLASLt, only the alignments and paddings are set.
type Layout struct {
	A, B                   Operand
	BlockM, BlockN, BlockK int
	Threads                int
	BytesD, PitchD         int
	// Tiles is how many times a block goes round its loop, and Shared its bytes of shared memory.
	Tiles, Shared int
	// Registers is a guess at what a thread needs.
	Registers int
}

// common is the largest power of two up to widest that divides some counts of elements, in bytes.
func common(size int64, counts ...int64) int {
	bits := int64(widest)
	for _, n := range counts {
		bits |= n * size
	}
	return int(bits & -bits)
}

func operandOf(x gemm.Matrix, size int64, alongK bool, p Plan) Operand {
	o := Operand{AlongK: alongK, Alignment: common(size, x.LD, x.Stride)}
	// A vector with no gaps is a single line, whichever way it was declared.
	if p.Family != Lt && (x.Cols == 1 || x.LD == 1) {
		o.AlongK, o.Alignment = alongK != (x.LD == 1 && x.Cols > 1), common(size, x.Stride)
	} else if p.Pad && o.Alignment < widest && size >= 2 {
		o.Padded, o.Alignment = true, int(size)
	}
	return o
}

// tile sets how a tile of the operand is copied and laid out. A warp's reads must fall on different banks.
// A swizzle does that best: after a gap between lines, copies no longer fill whole lines, and lose up to half their speed.
func (o *Operand) tile(width, depth, size int, family Family) {
	lines, run := depth, width
	if o.AlongK {
		lines, run = width, depth
	}
	if o.Bytes = common(int64(size), int64(run)); !o.Padded {
		o.Bytes = min(o.Bytes, o.Alignment)
		o.Alignment = o.Bytes
	}
	switch o.Pitch = run; {
	case family == MMA && run*size%128 == 0:
		o.Swizzled = true
	case family == FMA && o.AlongK && run*size%(2*widest) == 0, family == MMA && !o.AlongK && size > 2:
		o.Pitch += widest / size
	case family == MMA && run%16 == 0:
		o.Pitch += 8
	}
	o.Size = lines * o.Pitch
}

// Copies is how many copies each of so many threads starts for one tile.
func (o Operand) Copies(width, depth, size, threads int) int {
	return intmath.CeilDiv(width*depth*size/o.Bytes, threads)
}

// Layout works out a plan's geometry. Its numbers must be positive.
func (p Plan) Layout(problem gemm.Problem) Layout {
	in, out, t := problem.AType.Size(), problem.CType.Size(), p.Kernel
	l := Layout{
		A:      operandOf(problem.A(), in, problem.TransA != gemm.NoTrans, p),
		B:      operandOf(problem.B(), in, problem.TransB == gemm.NoTrans, p),
		BytesD: common(out, problem.LDC, problem.LDD, problem.StrideC, problem.StrideD),
	}
	if p.Family == Lt {
		return l
	}
	size, sum := int(in), max(4, int(in))
	l.BlockM, l.BlockN, l.BlockK, l.Threads = t.TileM*t.GroupM, t.TileN*t.GroupN, t.Steps*t.GroupK, t.GroupM*t.GroupN*t.GroupK
	if p.Family == MMA {
		step, words := 8, 2
		if size == 2 {
			step, words = 16, 1
		}
		l.BlockM, l.BlockN, l.BlockK, l.Threads = 16*l.BlockM, 8*l.BlockN, step*l.BlockK, 32*l.Threads
		l.Registers = words * (4*t.TileM*t.TileN + 4*t.TileM + 2*t.TileN)
	} else {
		l.BlockK *= widest / size
		l.Registers = sum / 4 * (t.TileM*t.TileN + widest/size*(t.TileM+t.TileN))
	}
	l.A.tile(l.BlockM, l.BlockK, size, p.Family)
	l.B.tile(l.BlockN, l.BlockK, size, p.Family)
	l.Registers += 40
	if l.A.Bytes == 2 {
		l.Registers += l.A.Copies(l.BlockM, l.BlockK, size, l.Threads)
	} else if l.B.Bytes == 2 {
		l.Registers += l.B.Copies(l.BlockN, l.BlockK, size, l.Threads)
	}
	l.BytesD = min(l.BytesD, common(out, problem.M, int64(l.BlockM)))
	if l.PitchD = l.BlockM; l.BlockM%4 == 0 {
		l.PitchD += widest / sum
	}
	l.Tiles = intmath.CeilDiv(intmath.CeilDiv(int(problem.K), l.BlockK), t.SplitK)
	l.Shared = max(min(t.Stages, l.Tiles)*(l.A.Size+l.B.Size)*size, t.GroupK*l.BlockN*l.PitchD*sum)
	return l
}

// Resident is how many blocks the registers of a processor are to hold, with some to spare.
func (l Layout) Resident() int {
	return max(1, min(registerFile/(l.Threads*(l.Registers+8)), 1024/l.Threads, 8))
}
