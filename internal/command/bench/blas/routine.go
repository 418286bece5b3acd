// Package blas describes the routines that a sweep calls, and one call of them.
//
// One table gives each routine's arguments and the structure of its matrices. Sizes, flops, the call on every back
// end and the check of the result all follow from it.
package blas

import (
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// Shape is the structure of a matrix. The worker knows these numbers.
type Shape int

// Any other shape than General is square, and stored as one triangle.
const (
	General Shape = iota
	Symmetric
	Hermitian
	Triangular
)

// Routine is a BLAS function, whatever its type.
type Routine struct {
	Name string
	// Arguments are the BLAS's, in order. The vectors x and y are called B and C, and inc is their step of 1.
	Arguments []string
	// A and C are the shapes of those operands. Where C has one, the routine is a rank-k update.
	A, C Shape
	// Solves says that A is inverted.
	Solves bool
}

// Routines is the table.
var Routines = []*Routine{
	{"gemm", strings.Fields("transa transb m n k alpha A lda B ldb beta C ldc"), General, General, false},
	{"gemv", strings.Fields("transa m n alpha A lda B inc beta C inc"), General, General, false},
	{"symm", strings.Fields("side uplo m n alpha A lda B ldb beta C ldc"), Symmetric, General, false},
	{"symv", strings.Fields("uplo n alpha A lda B inc beta C inc"), Symmetric, General, false},
	{"hemm", strings.Fields("side uplo m n alpha A lda B ldb beta C ldc"), Hermitian, General, false},
	{"syrk", strings.Fields("uplo transa n k alpha A lda beta C ldc"), General, Symmetric, false},
	{"syr2k", strings.Fields("uplo transa n k alpha A lda B ldb beta C ldc"), General, Symmetric, false},
	{"herk", strings.Fields("uplo transa n k alpha A lda beta C ldc"), General, Hermitian, false},
	{"her2k", strings.Fields("uplo transa n k alpha A lda B ldb beta C ldc"), General, Hermitian, false},
	{"trmm", strings.Fields("side uplo transa diag m n alpha A lda B ldb"), Triangular, General, false},
	{"trsm", strings.Fields("side uplo transa diag m n alpha A lda B ldb"), Triangular, General, true},
	{"trsv", strings.Fields("uplo transa diag n A lda B inc"), Triangular, General, true},
}

// GEMM is the one routine that has 16-bit types, and that a tuned library takes.
var GEMM = Routines[0]

// Takes reports whether the routine has an argument.
func (r *Routine) Takes(argument string) bool { return slices.Contains(r.Arguments, argument) }

// Types are those that some routine has.
var Types = []gemm.DType{gemm.F32, gemm.F64, gemm.C32, gemm.C64, gemm.F16, gemm.BF16}

// Letter is a type's name in a sweep.
func Letter(t gemm.DType) string {
	if t == gemm.BF16 {
		return "bf16"
	}
	return t.Letter()
}

// Real is the type of each part of an element.
func Real(t gemm.DType) gemm.DType {
	switch t {
	case gemm.C32:
		return gemm.F32
	case gemm.C64:
		return gemm.F64
	}
	return t
}

// Letters are the arguments that take a letter, with the letters that each takes. The first is the default.
var Letters = map[string]string{"transa": "NTC", "transb": "NTC", "side": "LR", "uplo": "LU", "diag": "NU"}

// LetterNames are the keys of Letters, in order.
var LetterNames = []string{"transa", "transb", "side", "uplo", "diag"}
