package gemm

// vectorBytes is the widest access that a GPU's kernels are built for.
const vectorBytes = 16

// alignment is what a GPU's kernel takes for granted of an operand, and what the vendor chooses its own kernel by.
type alignment struct {
	// length and gaps are the largest powers of two, up to a vector, that divide a column's length and the distances
	// between columns and between the members of a batch.
	length, gaps         int64
	contiguous, isShared bool
}

func perVector(t DType) int64 { return max(1, vectorBytes/max(1, t.Size())) }

func (x Matrix) alignment(t DType) alignment {
	lowestBit := func(n int64) int64 { return n & -n }
	return alignment{
		length: lowestBit(x.Rows | perVector(t)), gaps: lowestBit(x.LD | x.Stride | perVector(t)),
		contiguous: x.LD == 1, isShared: x.Stride == 0,
	}
}

func (p Problem) alignments() [4]alignment {
	return [4]alignment{p.A().alignment(p.AType), p.B().alignment(p.BType), p.C().alignment(p.CType), p.D().alignment(p.CType)}
}

// AlignedAs reports whether two problems have one batch count, and operands that are aligned no worse and no better.
func (p Problem) AlignedAs(other Problem) bool {
	return p.Batch == other.Batch && p.alignments() == other.alignments()
}

// sizeSteps are the amounts by which m, n and k can change, and leave the columns' lengths aligned as they are.
func (p Problem) sizeSteps() Sizes {
	steps := Sizes{perVector(p.CType), 1, 1}
	alongA, alongB := 0, 2
	if p.TransA != NoTrans {
		alongA = 2
	}
	if p.TransB != NoTrans {
		alongB = 1
	}
	steps[alongA] = max(steps[alongA], perVector(p.AType))
	steps[alongB] = max(steps[alongB], perVector(p.BType))
	return steps
}

// WithAlignedSizes is WithSizes for a result that is AlignedAs the problem. Sizes move towards the problem's own as far
// as that needs.
func (p Problem) WithAlignedSizes(sizes Sizes) Problem {
	own := p.Sizes()
	for i, step := range p.sizeSteps() {
		sizes[i] -= (sizes[i] - own[i]) % step
	}
	if sizes == own {
		return p
	}
	q := p
	q.M, q.N, q.K = sizes[0], sizes[1], sizes[2]
	q.LDA, q.StrideA = p.A().spacingFor(q.A(), p.AType)
	q.LDB, q.StrideB = p.B().spacingFor(q.B(), p.BType)
	q.LDC, q.StrideC = p.C().spacingFor(q.C(), p.CType)
	q.LDD, q.StrideD = p.D().spacingFor(q.D(), p.CType)
	if p.Pointers { // Such a batch has no strides of its own.
		return q.Normal()
	}
	return q
}

// spacingFor gives a resized operand a leading dimension and a stride that leave the same remainders as this one's.
func (x Matrix) spacingFor(resized Matrix, t DType) (ld, stride int64) {
	unit := perVector(t)
	ld = resized.Rows
	if gap := x.LD - x.Rows; gap > 0 {
		ld += 1 + (gap-1)%unit
	}
	if x.Stride == 0 {
		return ld, 0
	}
	packed := ld * resized.Cols
	return ld, packed + ((x.Stride-packed)%unit+unit)%unit
}
