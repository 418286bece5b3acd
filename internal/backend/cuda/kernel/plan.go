package kernel

import (
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Plan is one solution for one problem. Logic files hold plans under these keys.
type Plan struct {
	Family Family `yaml:"Family"`
	// Pad first copies each operand that is not aligned.
	Pad        bool       `yaml:"Pad"`
	Lt         Algorithm  `yaml:"Lt,omitempty,flow"`
	Kernel     Tiling     `yaml:"Kernel,omitempty,flow"`
	Warpgroups Warpgroups `yaml:"Warpgroups,omitempty,flow"`
}

// Generated reports whether the plan runs a kernel of ours, which must be built first.
func (p Plan) Generated() bool {
	f := p.Family.find()
	return f != nil && f.template() != ""
}

func (p Plan) describe() (code, launch string) {
	if f := p.Family.find(); f != nil {
		code, launch = f.describe(p)
	}
	code = string(p.Family) + " " + code
	if p.Pad {
		code = "padded " + code
	}
	return code, launch
}

// String gives every parameter, so plans that differ read differently.
func (p Plan) String() string {
	code, launch := p.describe()
	return code + " " + launch
}

// widest is the most bytes that one instruction moves.
const widest = 16

// Operand is how a plan reads A or B.
type Operand struct {
	// AlongK says that it is contiguous along k, and Padded that it is read from a copy.
	AlongK, Padded bool
	// Alignment is what its address must be a multiple of.
	Alignment int
	// A thread brings its share of a tile into shared memory in Copies copies of Bytes each.
	Bytes, Copies int
	// Pitch is the distance between the lines of a tile, and Size the tile's elements.
	Pitch, Size int
	Swizzled    bool
}

// Layout is a plan's geometry on one problem. A family that builds nothing sets only the alignments and paddings.
type Layout struct {
	A, B                   Operand
	BytesD, PitchD         int
	BlockM, BlockN, BlockK int
	// Threads and Shared, in bytes, are those of a block. Registers is a guess at what a thread needs.
	Threads, Shared, Registers int
	// Shared is the larger of SumBytes and the StageBytes of as many of the Stages as k fills.
	SumBytes, StageBytes, Stages int
	// SplitK blocks divide k, and each goes through Tiles tiles.
	SplitK, Tiles int
	// Overlap is a GT_OVERLAP code, and PrefetchK is how much of k is prefetched.
	Overlap, PrefetchK int
	TMA                TMALayout
}

// Layout needs a known family and positive numbers.
func (p Plan) Layout(problem gemm.Problem) Layout { return p.Family.find().layout(p, problem) }

// alignment is the largest power of two up to widest that divides some counts of elements, in bytes.
func alignment(size int64, counts ...int64) int {
	bits := int64(widest)
	for _, n := range counts {
		bits |= n * size
	}
	return int(bits & -bits)
}

// alignments is the part of a layout that is the same for every family.
func (p Plan) alignments(problem gemm.Problem) Layout {
	size := problem.AType.Size()
	return Layout{
		A:      p.operand(problem.A(), size, problem.TransA != gemm.NoTrans),
		B:      p.operand(problem.B(), size, problem.TransB == gemm.NoTrans),
		BytesD: alignment(problem.CType.Size(), problem.LDC, problem.LDD, problem.StrideC, problem.StrideD),
	}
}

func (p Plan) operand(x gemm.Matrix, size int64, alongK bool) Operand {
	aligned := alignment(size, x.LD, x.Stride)
	if p.Pad && aligned < widest && size >= 2 {
		return Operand{AlongK: alongK, Padded: true, Alignment: int(size)}
	}
	return Operand{AlongK: alongK, Alignment: aligned}
}

const pointerBytes = 8

// Numbers is the struct gt_cuda_plan for a problem.
func (p Plan) Numbers(problem gemm.Problem) []int {
	l := p.Layout(problem)
	addresses := [3]int{l.A.Alignment, l.B.Alignment, l.BytesD}
	if problem.Pointers { // The host sees only the arrays.
		addresses = [3]int{pointerBytes, pointerBytes, pointerBytes}
	}
	numbers := []int{
		intmath.BoolToInt(l.A.Padded), intmath.BoolToInt(l.B.Padded),
		addresses[0], addresses[1], addresses[2],
		l.BlockM, l.BlockN, l.BlockK, l.Threads, l.SumBytes, l.StageBytes, l.Stages, l.SplitK, l.Overlap, l.PrefetchK,
	}
	for _, attribute := range p.Lt.Attributes() {
		numbers = append(numbers, *attribute)
	}
	return append(numbers, l.TMA.numbers(p.Warpgroups)...)
}
