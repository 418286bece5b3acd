package gemm

import (
	"fmt"
	"slices"
	"strings"
)

// Routine is the BLAS function that a problem is a call of. Each is stated as the GEMM that it equals.
type Routine string

// The routines.
const (
	GEMM Routine = ""
	// SyrkLower and SyrkUpper are op(A) times its own transpose, on one triangle of C. So m is n, and B is A.
	SyrkLower Routine = "syrk_lower"
	SyrkUpper Routine = "syrk_upper"
	// Gemv has n = 1: B is x and C is y, whose incy is 1. An x whose incx is above 1 is a transposed B with that ldb.
	Gemv Routine = "gemv"
	// GemmBatchStrided and GemmBatch are one call of the BLAS for a whole batch. The second takes arrays of pointers.
	GemmBatchStrided Routine = "gemm_batch_strided"
	GemmBatch        Routine = "gemm_batch"
)

// RoutineInfo is a row of the table of routines. Package shim generates C's copy of the table.
type RoutineInfo struct {
	Routine Routine
	// Function is the BLAS's name without its type's letter. In C the routine is GT_ and Routine in upper case, or GT_GEMM.
	Function string
	// Code is the routine's number in C. Released libraries hold it, so it never changes.
	Code int
	// Uplo is the letter of the one triangle of C that is written, or "".
	Uplo string
	// Types are those that it is tuned in. Nil leaves that to the back end.
	Types []DType
}

var routines = []RoutineInfo{
	{Routine: GEMM, Function: "gemm", Code: 0},
	{Routine: SyrkLower, Function: "syrk", Code: 1, Uplo: "L", Types: []DType{F32, F64}},
	{Routine: SyrkUpper, Function: "syrk", Code: 2, Uplo: "U", Types: []DType{F32, F64}},
	{Routine: Gemv, Function: "gemv", Code: 3, Types: []DType{F32, F64, C32, C64}},
	// C takes the first row whose name starts a text, so the longer name comes first.
	{Routine: GemmBatchStrided, Function: "gemm_batch_strided", Code: 4, Types: []DType{F32, F64, C32, C64}},
	{Routine: GemmBatch, Function: "gemm_batch", Code: 5, Types: []DType{F32, F64, C32, C64}},
}

// Routines is the table of routines, in the order of their codes. The first is GEMM.
func Routines() []RoutineInfo { return slices.Clone(routines) }

// Info is the routine's row. That of an unknown routine has the code -1.
func (r Routine) Info() RoutineInfo {
	for _, row := range routines {
		if row.Routine == r {
			return row
		}
	}
	return RoutineInfo{Routine: r, Function: string(r), Code: -1}
}

// Triangular reports whether the routine writes only one triangle of C.
func (r Routine) Triangular() bool { return r == SyrkLower || r == SyrkUpper }

// IsBatch reports whether one call of the routine computes a batch.
func (r Routine) IsBatch() bool { return r == GemmBatch || r == GemmBatchStrided }

// IsGEMM reports whether the routine has all of a GEMM's sizes and transpositions.
func (r Routine) IsGEMM() bool { return r == GEMM || r.IsBatch() }

// RoutineKind is the kind of a call of a routine with one type and one transposition.
func RoutineKind(r Routine, t DType, trans Op) Kind {
	k := Kind{Routine: r, AType: t, BType: t, CType: t, ComputeType: t, TransA: trans, TransB: NoTrans, Pointers: r == GemmBatch}
	if r.Triangular() && trans == NoTrans {
		k.TransB = Trans
	}
	return k
}

// IsRealGEMM reports whether the kind is a GEMM of a type that is not complex.
func (k Kind) IsRealGEMM() bool { return k.Routine == GEMM && !k.AType.Complex() }

// CheckRoutine says why no call of the problem's routine has this form, or gives nil.
func (p Problem) CheckRoutine() error {
	if p.Routine == GEMM {
		return nil
	}
	row := p.Routine.Info()
	plain := RoutineKind(p.Routine, p.AType, p.TransA)
	if !p.Routine.Triangular() {
		plain.TransB = p.TransB
	}
	switch {
	case row.Code < 0:
		return fmt.Errorf("the routine %q is unknown", p.Routine)
	case !slices.Contains(row.Types, p.AType):
		return fmt.Errorf("%s is not tuned in %s", row.Function, p.AType)
	case p.Routine.IsBatch() && p.Kind != plain:
		return fmt.Errorf("%s is tuned with one type, and with its own kind of batch", row.Function)
	case p.Kind != plain || p.Batch > 1 && !p.Routine.IsBatch():
		return fmt.Errorf("%s is tuned with one type and one transposition, and not in batches", row.Function)
	}
	return nil
}

// routineName is Name for another routine than GEMM: dsyrk_ut, sgemm_batch_nt, sgemv_n, or sgemv_n_incx where x has gaps.
func (k Kind) routineName() string {
	row := k.Routine.Info()
	name := k.AType.Letter() + row.Function + "_" + strings.ToLower(row.Uplo+string(k.TransA))
	if k.Routine == Gemv && k.TransB != NoTrans {
		name += "_incx"
	} else if k.Routine.IsBatch() {
		name += strings.ToLower(string(k.TransB))
	}
	return name
}

// withTiedSizes sets the sizes that the routine has no argument for. Where m and n are one size, lead's holds.
func (p Problem) withTiedSizes(lead Dimension) Problem {
	switch {
	case p.Routine.Triangular() && lead == "m":
		p.N = p.M
	case p.Routine.Triangular():
		p.M = p.N
	case p.Routine == Gemv:
		p.N = 1
	}
	return p
}

// withTiedLDs sets the leading dimensions that the routine has no argument for.
func (p Problem) withTiedLDs() Problem {
	switch {
	case p.Routine.Triangular():
		p.LDB, p.LDD = p.LDA, p.LDC
	case p.Routine == Gemv && p.TransB == NoTrans:
		p.LDB, p.LDC, p.LDD = p.K, p.M, p.M
	case p.Routine == Gemv:
		p.LDB, p.LDC, p.LDD = max(2, p.LDB), p.M, p.M
	}
	return p
}

// For narrows bounds to the sizes that calls of a routine can have.
func (b Bounds) For(r Routine) Bounds {
	switch {
	case r.Triangular():
		low, high := max(b.Low[0], b.Low[1]), min(b.High[0], b.High[1])
		b.Low[0], b.Low[1] = low, low
		b.High[0], b.High[1] = high, high
	case r == Gemv:
		b.Low[1], b.High[1] = 1, 1
	}
	return b
}

// IncX is the step from one element of a gemv's x to the next.
func (p Problem) IncX() int64 {
	if p.TransB == NoTrans {
		return 1
	}
	return p.LDB
}
