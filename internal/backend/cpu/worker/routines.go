package worker

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// Has reports whether the BLAS has a routine for a kind.
func (b BLAS) Has(k gemm.Kind) bool {
	switch {
	case k.Routine.IsBatch():
		k.AType = gemm.F32 // A BLAS that has a batch call has it in every type.
		return slices.Contains(b.Extensions, routineName(k))
	case k.AType.Size() < 4:
		return b.NarrowRoutine(k) != ""
	}
	return b.Name != ""
}

// NarrowRoutine is the BLAS's name for a GEMM of 16-bit inputs, or "".
func (b BLAS) NarrowRoutine(k gemm.Kind) string {
	names := map[gemm.DType][]string{gemm.F32: {"gemm_bf16bf16f32_", "sbgemm_"}, gemm.BF16: {"bgemm_"}}
	for _, name := range names[k.CType] {
		if k.AType == gemm.BF16 && slices.Contains(b.Extensions, name) {
			return name
		}
	}
	return ""
}

// routineName is Fortran's, except for the batch of pointers, which OpenBLAS first had in CBLAS alone.
func routineName(k gemm.Kind) string {
	name := k.AType.Letter() + k.Routine.Info().Function
	if k.Routine == gemm.GemmBatch {
		return "cblas_" + name
	}
	return name + "_"
}

// routineArguments spells the call of a problem's routine, as routine.c reads it.
func routineArguments(p gemm.Problem) []string {
	const columnMajor, letterLengths = 102, " 1 1"
	cblasOp := map[gemm.Op]int{gemm.NoTrans: 111, gemm.Trans: 112, gemm.ConjTrans: 113}
	sizes := fmt.Sprintf("&%d &%d &%d", p.M, p.N, p.K)
	var list string
	switch a := p.A(); {
	case p.Routine.Triangular():
		list = fmt.Sprintf("&%d &%d &%d &%d alpha A &%d beta C &%d", p.Routine.Info().Uplo[0], p.TransA[0], p.N, p.K, p.LDA, p.LDC) + letterLengths
	case p.Routine == gemm.Gemv:
		list = fmt.Sprintf("&%d &%d &%d alpha A &%d B &%d beta C &1", p.TransA[0], a.Rows, a.Cols, p.LDA, p.IncX()) + letterLengths
	case p.Routine == gemm.GemmBatch:
		list = fmt.Sprintf("%d &%d &%d %s alpha *A &%d *B &%d beta *C &%d 1 &%d",
			columnMajor, cblasOp[p.TransA], cblasOp[p.TransB], sizes, p.LDA, p.LDB, p.LDC, p.Batch)
	case p.Routine == gemm.GemmBatchStrided:
		// A single member has no strides, but a BLAS may still check them.
		stride := func(x gemm.Matrix) int64 {
			if p.Batch == 1 {
				return x.LD * x.Cols
			}
			return x.Stride
		}
		list = fmt.Sprintf("&%d &%d %s alpha A &%d &%d B &%d &%d beta C &%d &%d &%d",
			p.TransA[0], p.TransB[0], sizes, p.LDA, stride(a), p.LDB, stride(p.B()), p.LDC, stride(p.C()), p.Batch)
	default:
		list = fmt.Sprintf("&%d &%d %s alpha A &%d B &%d beta C &%d", p.TransA[0], p.TransB[0], sizes, p.LDA, p.LDB, p.LDC) + letterLengths
	}
	return strings.Fields(list)
}
