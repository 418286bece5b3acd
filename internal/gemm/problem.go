// Package gemm is the vocabulary that every other package shares.
//
// A problem is D = alpha·op(A)·op(B) + beta·C on column-major matrices, with op(A) m×k and op(B) k×n.
// Leading dimensions and strides count elements.
package gemm

import (
	"fmt"
	"strings"
)

// Limits on a problem. Real logs stay below a thousandth of the second.
const (
	// MaxDimension bounds sizes, leading dimensions and batch counts: what a BLAS int holds.
	MaxDimension = 1<<31 - 1
	// MaxStride bounds batch strides.
	MaxStride = 1 << 48
)

// Op says how an operand is transposed.
type Op string

// The transpositions. Only complex problems keep ConjTrans.
const (
	NoTrans   Op = "N"
	Trans     Op = "T"
	ConjTrans Op = "C"
)

// Real is the transposition without its conjugation.
func (op Op) Real() Op {
	if op == ConjTrans {
		return Trans
	}
	return op
}

// BetaClass tells apart the values of beta that change the work.
type BetaClass string

// The classes of beta.
const (
	BetaZero  BetaClass = "0"
	BetaOne   BetaClass = "1"
	BetaOther BetaClass = "other"
)

// Kind is what the problems of one config share; Tensile calls it the problem type.
type Kind struct {
	Routine     Routine `json:"routine,omitempty"`
	AType       DType   `json:"a_type"`
	BType       DType   `json:"b_type"`
	CType       DType   `json:"c_type"`
	ComputeType DType   `json:"compute_type"`
	TransA      Op      `json:"trans_a"`
	TransB      Op      `json:"trans_b"`
	// Pointers marks a batch that is passed as arrays of pointers, not by strides.
	Pointers bool `json:"pointer_batch,omitempty"`
	// MathMode is empty, or MathXF32.
	MathMode string `json:"math_mode,omitempty"`
}

// MathXF32 is the math mode that lets f32 inputs be rounded to 19 bits.
const MathXF32 = "xf32"

// Name is a short name that no other kind has, such as sgemm_nt, hhs_gemm_tn_gb or dsyrk_ut.
func (k Kind) Name() string {
	if k.Routine != GEMM {
		return k.routineName()
	}
	name := k.AType.Letter() + "gemm"
	if k.BType != k.AType || k.CType != k.AType || k.ComputeType != k.AType {
		in := k.AType.Letter()
		if k.BType != k.AType {
			in += k.BType.Letter()
		}
		name = in + k.CType.Letter() + k.ComputeType.Letter() + "_gemm"
	}
	name += "_" + strings.ToLower(string(k.TransA+k.TransB))
	if k.Pointers {
		name += "_gb"
	}
	if k.MathMode != "" {
		name += "_" + k.MathMode
	}
	return name
}

// Problem is one unit of tuning. Equal problems compare equal, so it serves as a map key.
type Problem struct {
	Kind
	M         int64     `json:"m"`
	N         int64     `json:"n"`
	K         int64     `json:"k"`
	Batch     int64     `json:"batch"`
	LDA       int64     `json:"lda"`
	LDB       int64     `json:"ldb"`
	LDC       int64     `json:"ldc"`
	LDD       int64     `json:"ldd"`
	StrideA   int64     `json:"stride_a"`
	StrideB   int64     `json:"stride_b"`
	StrideC   int64     `json:"stride_c"`
	StrideD   int64     `json:"stride_d"`
	BetaClass BetaClass `json:"beta_class"`
	// Epilogue is the Name of one of Epilogues.
	Epilogue string `json:"epilogue,omitempty"`
	Options
}

// Omitted stands for a stride that was not given; 0 is a real stride.
const Omitted = -1

// Matrix is how one operand lies in memory.
type Matrix struct {
	Rows, Cols, LD, Stride, Batch int64
}

// Span is the number of elements from the first of a batch to its last. It is a float because a log may
// name more than 64 bits hold.
func (x Matrix) Span() float64 {
	return float64(x.Batch-1)*float64(x.Stride) + float64(x.Cols-1)*float64(x.LD) + float64(x.Rows)
}

// A is the first operand as it is stored.
func (p Problem) A() Matrix {
	if p.TransA == NoTrans {
		return Matrix{p.M, p.K, p.LDA, p.StrideA, p.Batch}
	}
	return Matrix{p.K, p.M, p.LDA, p.StrideA, p.Batch}
}

// B is the second operand as it is stored.
func (p Problem) B() Matrix {
	if p.TransB == NoTrans {
		return Matrix{p.K, p.N, p.LDB, p.StrideB, p.Batch}
	}
	return Matrix{p.N, p.K, p.LDB, p.StrideB, p.Batch}
}

// C is the result as it is stored.
func (p Problem) C() Matrix { return Matrix{p.M, p.N, p.LDC, p.StrideC, p.Batch} }

// D is the result where it does not replace C.
func (p Problem) D() Matrix { return Matrix{p.M, p.N, p.LDD, p.StrideD, p.Batch} }

// Normal gives the one spelling of a problem: leading dimensions that are too small and Omitted strides are
// packed, a batch of one has no strides, and a real type has no conjugate. D that is not given lies as C does.
func (p Problem) Normal() Problem {
	for _, op := range []*Op{&p.TransA, &p.TransB} {
		if *op == ConjTrans && !p.AType.Complex() {
			*op = Trans
		}
	}
	p = p.withTiedSizes("n")
	p.LDA = max(p.LDA, p.A().Rows)
	p.LDB = max(p.LDB, p.B().Rows)
	p.LDC = max(p.LDC, p.M)
	if p.LDD <= 0 {
		p.LDD = p.LDC
	}
	p.LDD = max(p.LDD, p.M)
	p = p.withTiedLDs()
	if p.StrideD == Omitted && p.LDD == p.LDC {
		p.StrideD = p.StrideC
	}
	stride := func(given, packed int64) int64 {
		switch {
		case p.Batch == 1:
			return 0
		case given == Omitted || p.Pointers:
			return packed
		}
		return given
	}
	p.StrideA, p.StrideB = stride(p.StrideA, p.LDA*p.A().Cols), stride(p.StrideB, p.LDB*p.B().Cols)
	p.StrideC, p.StrideD = stride(p.StrideC, p.LDC*p.N), stride(p.StrideD, p.LDD*p.N)
	return p
}

// Packed is the problem with the least leading dimensions and strides.
func (p Problem) Packed() Problem {
	p.LDA, p.LDB, p.LDC, p.LDD = 0, 0, 0, 0
	p.StrideA, p.StrideB, p.StrideC, p.StrideD = Omitted, Omitted, Omitted, Omitted
	return p.Normal()
}

// CheckLimits says which of the limits the problem is past.
func (p Problem) CheckLimits() error {
	if max(p.M, p.N, p.K, p.Batch, p.LDA, p.LDB, p.LDC, p.LDD) > MaxDimension {
		return fmt.Errorf("a size, leading dimension or batch count is past the limit of %d", MaxDimension)
	}
	if n := p.Normal(); max(n.StrideA, n.StrideB, n.StrideC, n.StrideD) > MaxStride {
		return fmt.Errorf("a batch stride is past the limit of %d elements", MaxStride)
	}
	return nil
}

// Flops is the number of floating-point operations in one call.
func (p Problem) Flops() float64 {
	flops := 2 * float64(p.M) * float64(p.N) * float64(p.K) * float64(p.Batch)
	if p.Routine.Triangular() {
		flops = float64(p.N+1) * float64(p.N) * float64(p.K) * float64(p.Batch)
	}
	if p.AType.Complex() {
		return 4 * flops
	}
	return flops
}

// Bytes is the memory that A, B and C span.
func (p Problem) Bytes() float64 {
	if p.Routine.Triangular() { // B is A.
		return (p.A().Span() + p.C().Span()) * float64(p.AType.Size())
	}
	return p.A().Span()*float64(p.AType.Size()) + p.B().Span()*float64(p.BType.Size()) +
		p.C().Span()*float64(p.CType.Size())
}

// String names the problem for people: sgemm_tn 768x16x768, and the batch count where it is not 1.
func (p Problem) String() string {
	s := fmt.Sprintf("%s %dx%dx%d", p.Name(), p.M, p.N, p.K)
	if p.Batch > 1 {
		s += fmt.Sprintf(" batch %d", p.Batch)
	}
	return s
}

// ID is a text that no other problem has. Stored results are found by it, so it must not change.
func (p Problem) ID() string {
	id := fmt.Sprintf("%s ld %d %d %d %d stride %d %d %d %d beta %s %s", p, p.LDA, p.LDB, p.LDC, p.LDD,
		p.StrideA, p.StrideB, p.StrideC, p.StrideD, p.BetaClass, p.Epilogue)
	if p.Options != (Options{}) {
		id += " " + p.Words()
	}
	return id
}
