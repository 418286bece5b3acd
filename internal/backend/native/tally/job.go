package tally

import (
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

// The enums of tally.h.
var (
	backends  = []string{"cpu", "cuda"}
	types     = []gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16, gemm.C32, gemm.C64, gemm.I8, gemm.I32, gemm.F8, gemm.BF8}
	ops       = []gemm.Op{gemm.NoTrans, gemm.Trans, gemm.ConjTrans}
	mathModes = []string{"", gemm.MathXF32}
	epilogues = []string{"", gemm.EpilogueBias}
)

func decode[T ~string](names []T, code int32) T {
	if code < 0 || int(code) >= len(names) {
		return ""
	}
	return names[code]
}

// job is a struct gt_job.
type job struct {
	Backend, AType, BType, CType, ComputeType, TransA, TransB, BatchKind, MathMode, Epilogue int32
	M, N, K, Batch, LDA, LDB, LDC, LDD, StrideA, StrideB, StrideC, StrideD                   int64
	Alpha, Beta                                                                              [2]gemm.Scalar
}

// convert gives the job in normal form, or the reason why the call is no problem.
func (r job) convert(calls int64) (j gemm.Job, reason string) {
	p := gemm.Problem{
		Kind: gemm.Kind{
			AType: decode(types, r.AType), BType: decode(types, r.BType), CType: decode(types, r.CType), ComputeType: decode(types, r.ComputeType),
			TransA: decode(ops, r.TransA), TransB: decode(ops, r.TransB), Pointers: r.BatchKind != 0,
		},
		M: r.M, N: r.N, K: r.K, Batch: r.Batch, LDA: r.LDA, LDB: r.LDB, LDC: r.LDC, LDD: r.LDD,
		StrideA: r.StrideA, StrideB: r.StrideB, StrideC: r.StrideC, StrideD: r.StrideD,
		BetaClass: gemm.ClassOf(r.Beta[0], r.Beta[1]), Epilogue: decode(epilogues, r.Epilogue),
	}
	if p.AType == gemm.F32 || p.AType == gemm.C32 {
		p.MathMode = decode(mathModes, r.MathMode)
	}
	if r.LDD == 0 {
		p.LDD, p.StrideD = p.LDC, p.StrideC
	}
	n := p.Normal()
	switch least := min(p.M, p.N, p.K, p.Batch); {
	case p.AType == "" || p.BType == "" || p.CType == "" || p.ComputeType == "":
		return j, "the call has a type that is not tuned"
	case least == 0:
		return j, "a size is 0, so there is nothing to multiply"
	case least < 0 || p.TransA == "" || p.TransB == "" || n.LDA != p.LDA || n.LDB != p.LDB || n.LDC != p.LDC || n.LDD != p.LDD:
		return j, "the call has an illegal argument"
	case p.Batch > 1 && !p.Pointers && min(p.StrideA, p.StrideB, p.StrideC, p.StrideD) < 0:
		return j, "a batch stride is negative, and such batches are not tuned"
	case max(p.M, p.N, p.K, p.Batch, p.LDA, p.LDB, p.LDC, p.LDD) > gemm.MaxDimension:
		return j, fmt.Sprintf("a size, leading dimension or batch count is past the limit of %d", gemm.MaxDimension)
	case max(n.StrideA, n.StrideB, n.StrideC, n.StrideD) > gemm.MaxStride:
		return j, fmt.Sprintf("a batch stride is past the limit of %d elements", gemm.MaxStride)
	}
	return gemm.Job{Problem: n, Alpha: r.Alpha[0], AlphaImag: r.Alpha[1], Beta: r.Beta[0], BetaImag: r.Beta[1], Calls: calls}, ""
}

// Codes gives the numbers of tally.h for a problem's three types, compute type, transpositions, math mode and epilogue.
func Codes(p gemm.Problem) []int {
	return []int{
		slices.Index(types, p.AType), slices.Index(types, p.BType), slices.Index(types, p.CType), slices.Index(types, p.ComputeType),
		slices.Index(ops, p.TransA), slices.Index(ops, p.TransB), slices.Index(mathModes, p.MathMode), slices.Index(epilogues, p.Epilogue),
	}
}
