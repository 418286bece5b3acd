package blas

import (
	"cmp"
	"fmt"
	"math/cmplx"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// The operands, as indices.
const (
	A = iota
	B
	C
)

// Case is one call. What its routine does not take is zero, so equal calls compare equal.
type Case struct {
	Routine                          *Routine
	Type                             gemm.DType
	TransA, TransB, Side, Uplo, Diag byte
	M, N, K, Batch                   int64
	// LD and Offset count elements.
	LD, Offset  [3]int64
	Alpha, Beta complex128
}

// Letter is where the case keeps an argument that is a letter, or nil.
func (c *Case) Letter(argument string) *byte {
	switch argument {
	case "transa":
		return &c.TransA
	case "transb":
		return &c.TransB
	case "side":
		return &c.Side
	case "uplo":
		return &c.Uplo
	case "diag":
		return &c.Diag
	}
	return nil
}

// Number is where the case keeps a size or a leading dimension, or nil.
func (c *Case) Number(argument string) *int64 {
	switch argument {
	case "m":
		return &c.M
	case "n":
		return &c.N
	case "k":
		return &c.K
	case "lda", "ldb", "ldc":
		return &c.LD[argument[2]-'a']
	}
	return nil
}

// Arguments spells the call out in the BLAS's order. Operands and scalars keep their names.
func (c Case) Arguments(number func(int64) string, letter func(argument string, value byte) string) (words []string) {
	for _, argument := range c.Routine.Arguments {
		switch {
		case c.Letter(argument) != nil:
			argument = letter(argument, *c.Letter(argument))
		case c.Number(argument) != nil:
			argument = number(*c.Number(argument))
		case argument == "inc":
			argument = number(1)
		}
		words = append(words, argument)
	}
	return words
}

// Extent is the size of the result, and the length of the sums in it.
func (c Case) Extent() (rows, cols, depth int64) {
	switch r := c.Routine; {
	case r == GEMM:
		return c.M, c.N, c.K
	case r.C != General:
		return c.N, c.N, c.K
	case c.Side == 'L':
		return c.M, c.N, c.M
	case c.Side == 'R':
		return c.M, c.N, c.N
	case r.A != General:
		return c.N, 1, c.N
	case c.TransA == 'N':
		return c.M, 1, c.N
	}
	return c.N, 1, c.M
}

// Operand is how A, B or C is stored. One that the routine lacks is zero. The members of a batch are packed.
func (c Case) Operand(which int) gemm.Matrix {
	if !c.Routine.Takes("ABC"[which : which+1]) {
		return gemm.Matrix{}
	}
	rows, cols, depth := c.Extent()
	var op byte
	switch {
	case which == C || which == B && c.Side != 0:
	case which == A && c.Routine.A != General:
		rows, cols = depth, depth
	case which == A || c.Routine.C != General:
		cols, op = depth, c.TransA
	default:
		rows, op = depth, c.TransB
	}
	if op == 'T' || op == 'C' {
		rows, cols = cols, rows
	}
	ld := cmp.Or(c.LD[which], rows)
	return gemm.Matrix{Rows: rows, Cols: cols, LD: ld, Stride: ld * cols, Batch: c.Batch}
}

// Result is the operand that the call writes.
func (c Case) Result() int {
	if c.Routine.Takes("C") {
		return C
	}
	return B
}

// Drifts reports whether call after call on one result would take it out of the range of its type.
func (c Case) Drifts() bool { return c.Result() == B || cmplx.Abs(c.Beta) > 1 }

// Factor is an operand under a transposition.
type Factor struct {
	Operand int
	Op      byte
}

// Products are the one or two products that the routine sums. In a solve, B stands for the solution.
func (c Case) Products() [][2]Factor {
	r, a, b := c.Routine, Factor{A, cmp.Or(c.TransA, 'N')}, Factor{B, cmp.Or(c.TransB, 'N')}
	switch {
	case c.Side == 'R':
		return [][2]Factor{{b, a}}
	case r.C == General:
		return [][2]Factor{{a, b}}
	}
	other := byte('N')
	if a.Op == 'N' && r.C == Hermitian {
		other = 'C'
	} else if a.Op == 'N' {
		other = 'T'
	}
	if !r.Takes("B") {
		return [][2]Factor{{a, {A, other}}}
	}
	return [][2]Factor{{a, {B, other}}, {{B, a.Op}, {A, other}}}
}

// Flops is the number of floating-point operations in one call. A complex multiply-add counts 8.
func (c Case) Flops() float64 {
	rows, cols, depth := c.Extent()
	flops := 2 * float64(rows) * float64(cols) * float64(depth)
	switch {
	case c.Routine.A == Triangular:
		flops /= 2
	case c.Routine.C != General:
		flops = float64(rows) * float64(rows+1) * float64(depth) * float64(len(c.Products()))
	}
	if c.Type.Complex() {
		flops *= 4
	}
	return flops * float64(c.Batch)
}

// Traffic is the least number of bytes that one call reads and writes.
func (c Case) Traffic() (bytes float64) {
	for which, shape := range c.Routine.Shapes() {
		x := c.Operand(which)
		elements := float64(x.Rows) * float64(x.Cols)
		if shape != General {
			elements = (elements + float64(x.Rows)) / 2
		}
		if which == c.Result() && (which == B || c.Beta != 0) {
			elements *= 2
		}
		bytes += elements * float64(c.Batch) * float64(c.Type.Size())
	}
	return bytes
}

// Bytes is the memory that the operands span.
func (c Case) Bytes() (bytes float64) {
	for which := range 3 {
		x := c.Operand(which)
		bytes += (float64(x.Stride)*float64(x.Batch) + float64(c.Offset[which])) * float64(c.Type.Size())
	}
	return bytes
}

// Invalid says why the BLAS has no such call, or gives "". Many cases share one reason.
func (c Case) Invalid() string {
	r := c.Routine
	rows, cols, depth := c.Extent()
	switch {
	case !IsStandard(c.Type) && r != GEMM:
		return fmt.Sprintf("only gemm has the %d-bit types", 8*c.Type.Size())
	case (r.A == Hermitian || r.C == Hermitian) && !c.Type.Complex():
		return r.Name + " has only complex types"
	case r.C == Hermitian && c.TransA == 'T':
		return r.Name + " takes --transa N or C"
	case r.C == Symmetric && c.TransA == 'C':
		return "a complex " + r.Name + " takes --transa N or T"
	case min(rows, cols, depth, c.Batch) < 1:
		return "a size or the batch is 0"
	case imag(c.Alpha) != 0 && (!c.Type.Complex() || r.C == Hermitian && !r.Takes("B")):
		return "alpha must be real"
	case imag(c.Beta) != 0 && (!c.Type.Complex() || r.C == Hermitian):
		return "beta must be real"
	}
	for which, name := range []string{"lda", "ldb", "ldc"} {
		if ld := c.LD[which]; r.Takes(name) && ld < c.Operand(which).Rows {
			return name + " is less than the rows of its matrix"
		} else if ld > gemm.MaxDimension {
			return name + " is more than a BLAS integer holds"
		}
	}
	return ""
}

// Kernel is the routine with its type and letters, such as sgemm_nt or ztrsm_lunn.
func (c Case) Kernel() string {
	name := TypeName(c.Type) + c.Routine.Name + "_"
	for _, argument := range c.Routine.Arguments {
		if letter := c.Letter(argument); letter != nil {
			name += strings.ToLower(string(*letter))
		}
	}
	return name
}

// Size is the sizes that the routine takes, such as 64x32x16.
func (c Case) Size() string {
	var sizes []string
	for _, name := range []string{"m", "n", "k"} {
		if c.Routine.Takes(name) {
			sizes = append(sizes, strconv.FormatInt(*c.Number(name), 10))
		}
	}
	return strings.Join(sizes, "x")
}

// Details lists whatever else differs from the defaults. Each starts with a blank.
func (c Case) Details() (text string) {
	if c.Batch != 1 {
		text += fmt.Sprint(" batch ", c.Batch)
	}
	for which, letter := range "abc" {
		if x := c.Operand(which); x.LD != x.Rows {
			text += fmt.Sprintf(" ld%c %d", letter, x.LD)
		}
		if c.Offset[which] != 0 {
			text += fmt.Sprintf(" off%c %d", letter, c.Offset[which])
		}
	}
	if c.Alpha != 1 && c.Routine.Takes("alpha") {
		text += " alpha " + FormatScalar(c.Alpha)
	}
	if c.Beta != 0 {
		text += " beta " + FormatScalar(c.Beta)
	}
	return text
}

// String names the case for people. No other case has the same name.
func (c Case) String() string { return c.Kernel() + " " + c.Size() + c.Details() }

// FormatScalar writes 2 or 2+1i.
func FormatScalar(x complex128) string {
	if imag(x) == 0 {
		return strconv.FormatFloat(real(x), 'g', -1, 64)
	}
	return strings.Trim(strconv.FormatComplex(x, 'g', -1, 128), "()")
}

// Kind gives the case's types as a GEMM has them.
func (c Case) Kind() gemm.Kind {
	return gemm.Kind{
		AType: c.Type, BType: c.Type, CType: c.Type, ComputeType: c.Type.Info().Accumulator, TransA: gemm.Op(c.TransA), TransB: gemm.Op(c.TransB),
	}
}

// Job is a case of gemm as the tuner knows it.
func (c Case) Job() gemm.Job {
	j := gemm.Job{
		Alpha: gemm.Scalar(real(c.Alpha)), AlphaImag: gemm.Scalar(imag(c.Alpha)),
		Beta: gemm.Scalar(real(c.Beta)), BetaImag: gemm.Scalar(imag(c.Beta)), Calls: 1,
	}
	j.Problem = gemm.Problem{
		Kind: c.Kind(), M: c.M, N: c.N, K: c.K, Batch: c.Batch, LDA: c.LD[A], LDB: c.LD[B], LDC: c.LD[C],
		StrideA: gemm.Omitted, StrideB: gemm.Omitted, StrideC: gemm.Omitted, StrideD: gemm.Omitted, BetaClass: gemm.ClassOf(j.Beta, j.BetaImag),
	}.Normal()
	return j
}
