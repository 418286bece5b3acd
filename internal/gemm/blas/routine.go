// Package blas describes the routines that a sweep calls, and one call of them.
//
// One table gives each routine's arguments and the structure of its matrices. Sizes, flops, the call on every back
// end and the check of the result all follow from it.
package blas

import (
	"slices"
	"strings"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Shape is the structure of a matrix.
type Shape string

// Any other shape than General is square, and stored as one triangle.
const (
	General    Shape = "general"
	Symmetric  Shape = "symmetric"
	Hermitian  Shape = "hermitian"
	Triangular Shape = "triangular"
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

// Shapes are those of A, B and C.
func (r *Routine) Shapes() [3]Shape { return [3]Shape{r.A, General, r.C} }

// Types are those of gemmtune.h and their complex forms, the standard ones first.
func Types() []gemm.DType {
	var standard, others []gemm.DType
	for _, t := range gemm.Types() {
		if IsStandard(t.Type) {
			standard = append(standard, t.Type)
		} else if t.Public {
			others = append(others, t.Type)
		}
	}
	return append(standard, others...)
}

// IsStandard reports whether every BLAS has the type. Only gemm has the others.
func IsStandard(t gemm.DType) bool { return t.Info().Real == gemm.F32 || t.Info().Real == gemm.F64 }

// TypeName is a type's name in a sweep: its letter where the BLAS or cuBLAS uses that.
func TypeName(t gemm.DType) string {
	if IsStandard(t) || t == gemm.F16 {
		return t.Letter()
	}
	return t.Info().Name
}

// TypeNames lists the names of Types.
func TypeNames() (names []string) {
	for _, t := range Types() {
		names = append(names, TypeName(t))
	}
	return names
}

// Parts is the number of real numbers in an element.
func Parts(t gemm.DType) int { return 1 + intmath.BoolToInt(t.Complex()) }

// WorstRoundoff bounds the rounding in a sum of so many terms, as a share of the sum of their magnitudes. It holds for
// any data and any order of summation, with truncation as in tensor cores too.
func WorstRoundoff(terms float64, accumulator gemm.DType) float64 {
	return 2 * (terms + 4) * accumulator.Info().Roundoff
}

// Letters are the arguments that take a letter, with the letters that each takes. The first is the default.
var Letters = map[string]string{"transa": "NTC", "transb": "NTC", "side": "LR", "uplo": "LU", "diag": "NU"}

// LetterNames are the keys of Letters, in order.
var LetterNames = []string{"transa", "transb", "side", "uplo", "diag"}
