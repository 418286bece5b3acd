package override

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

const rocBLASHeader = "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,stride_a,stride_b,stride_c," +
	"input_type,output_type,compute_type,solution_index\n"

// reservedIndices are the negative ones that name no solution of Tensile: -1 is the default, and -9 is gemv.
const reservedIndices = 10

// IsTensileIndex reports whether an index of rocBLAS is one that its override file can choose.
func IsTensileIndex(index int32) bool { return index > 0 || index < -reservedIndices }

// fileIndex counts Tensile's solutions from 1, which every release reads. Newer releases print them counting down from
// -11, and not all of those read that form back.
func fileIndex(index int32) int32 {
	if index < 0 {
		return -(index + reservedIndices)
	}
	return index
}

// betaCategories are the values that rocBLAS looks up in place of beta. A row with the program's own 0.5 would match no call.
var betaCategories = map[gemm.BetaClass][]int{gemm.BetaZero: {0}, gemm.BetaOne: {1}, gemm.BetaOther: {-1, 2}}

type strides struct{ a, b, c int64 }

func packedStrides(p gemm.Problem) strides {
	return strides{p.LDA * p.A().Cols, p.LDB * p.B().Cols, p.LDC * p.N}
}

// lookedUpStrides are those under which the functions that take a problem look it up. Where a function has no strides,
// gemm and gemm_batched pass 0, gemm_ex passes 1, and gemm_batched_ex passes packed ones.
func lookedUpStrides(p gemm.Problem) []strides {
	switch {
	case p.Batch == 1:
		return []strides{{}, {1, 1, 1}, packedStrides(p)}
	case p.Pointers:
		return []strides{{}, packedStrides(p)}
	}
	return []strides{{p.StrideA, p.StrideB, p.StrideC}}
}

func rocBLASKey(p gemm.Problem) gemm.Problem {
	s := strides{p.StrideA, p.StrideB, p.StrideC}
	if s == (strides{}) {
		s = packedStrides(p)
	}
	return gemm.Problem{
		Kind: gemm.Kind{AType: p.AType, CType: p.CType, ComputeType: p.ComputeType, TransA: p.TransA.Real(), TransB: p.TransB.Real()},
		M:    p.M, N: p.N, K: p.K, Batch: p.Batch, LDA: p.LDA, LDB: p.LDB, LDC: p.LDC,
		StrideA: s.a, StrideB: s.b, StrideC: s.c, BetaClass: p.BetaClass,
	}
}

func rocBLASFile(entries []Entry) string {
	text := []string{rocBLASHeader}
	for _, e := range entries {
		var rows []string
		for _, j := range e.Jobs {
			rows = append(rows, rocBLASRows(j.Problem, fileIndex(e.Index))...)
		}
		slices.Sort(rows)
		text = append(text, slices.Compact(rows)...)
	}
	return strings.Join(text, "")
}

func rocBLASRows(p gemm.Problem, index int32) (rows []string) {
	for _, beta := range betaCategories[p.BetaClass] {
		for _, s := range lookedUpStrides(p) {
			rows = append(rows, fmt.Sprintf("%s,%s,%d,%d,%d,%d,1,%d,%d,%d,%d,%d,%d,%d,%s,%s,%s,%d\n", p.TransA, p.TransB, p.M, p.N, p.Batch, p.K,
				beta, p.LDA, p.LDB, p.LDC, s.a, s.b, s.c, p.AType, p.CType, p.ComputeType, index))
		}
	}
	return rows
}
