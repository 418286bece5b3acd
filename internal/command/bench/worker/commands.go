package worker

import (
	"fmt"
	"math"
	"strings"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/gemm"
)

// spell gives a case's arguments in the BLAS's order. Numbers go through format, and letters through code too.
func spell(c blas.Case, format string, code func(argument string, letter byte) int) (words []string) {
	for _, argument := range c.Routine.Arguments {
		switch letter, number := c.Letter(argument), c.Number(argument); {
		case letter != nil:
			argument = fmt.Sprintf(format, code(argument, *letter))
		case number != nil:
			argument = fmt.Sprintf(format, *number)
		case argument == "inc":
			argument = fmt.Sprintf(format, 1)
		}
		words = append(words, argument)
	}
	return words
}

// routineCommand names a routine that is called once for each of so many members.
func routineCommand(name string, members int64, arguments string) string {
	return fmt.Sprint("routine ", name, " ", members, " ", len(strings.Fields(arguments)), " ", arguments)
}

// hostRoutine calls the Fortran interface, which every BLAS has for every routine, or gemmtune_gemm for 16-bit types.
func hostRoutine(c blas.Case) string {
	if c.Type.Size() == 2 {
		a, b, out := c.Operand(blas.A), c.Operand(blas.B), c.Operand(blas.C)
		t := shim.TypeCode(c.Type)
		return routineCommand("gemmtune_gemm", 1,
			fmt.Sprintln(t, t, c.TransA, c.TransB, c.M, c.N, c.K, "A", a.LD, a.Stride, "B", b.LD, b.Stride, "C", out.LD, out.Stride, c.Batch))
	}
	words := spell(c, "&%d", func(_ string, letter byte) int { return int(letter) })
	// The lengths of up to four letters follow, for a BLAS that was built from Fortran.
	return routineCommand(c.Type.Letter()+c.Routine.Name+"_", c.Batch, strings.Join(words, " ")+" 1 1 1 1")
}

// cudaTypes are the cudaDataType and the cublasComputeType_t.
var cudaTypes = map[gemm.DType][2]int{
	gemm.F32: {0, 68}, gemm.F64: {1, 70}, gemm.F16: {2, 68}, gemm.C32: {4, 68}, gemm.C64: {5, 70}, gemm.BF16: {14, 68},
}

// cudaLetter is cuBLAS's number for a letter. Its enumerations have the order of blas.Letters.
func cudaLetter(argument string, letter byte) int {
	return strings.IndexByte(blas.Letters[argument], letter)
}

// cudaRoutine calls gemm as validate does, and the typed routines of the classic interface otherwise.
func cudaRoutine(c blas.Case) string {
	if c.Routine != blas.GEMM {
		words := spell(c, "%d", cudaLetter)
		if c.Routine.A == blas.Triangular && !c.Routine.Solves {
			words = append(words, words[len(words)-2:]...) // cuBLAS's trmm has an output of its own, which may be B.
		}
		return routineCommand("cublas"+strings.ToUpper(c.Type.Letter())+c.Routine.Name+"_v2", c.Batch, "handle "+strings.Join(words, " "))
	}
	const defaultAlgorithm = -1
	a, b, out := c.Operand(blas.A), c.Operand(blas.B), c.Operand(blas.C)
	t, compute := cudaTypes[c.Type][0], cudaTypes[c.Type][1]
	head := fmt.Sprintln("handle", cudaLetter("transa", c.TransA), cudaLetter("transb", c.TransB), c.M, c.N, c.K, "alpha")
	if c.Batch == 1 {
		return routineCommand("cublasGemmEx", 1, head+fmt.Sprintln("A", t, a.LD, "B", t, b.LD, "beta C", t, out.LD, compute, defaultAlgorithm))
	}
	return routineCommand("cublasGemmStridedBatchedEx", 1,
		head+fmt.Sprintln("A", t, a.LD, a.Stride, "B", t, b.LD, b.Stride, "beta C", t, out.LD, out.Stride, c.Batch, compute, defaultAlgorithm))
}

func caseCommand(c blas.Case, data blas.Data) string {
	text := fmt.Sprintln("case", shim.TypeCode(blas.Real(c.Type)), 1+intmath.BoolToInt(c.Type.Complex()), c.Result(), intmath.BoolToInt(c.Routine.Solves), intmath.BoolToInt(c.Drifts()),
		intmath.BoolToInt(c.Uplo == 'U'), intmath.BoolToInt(c.Diag == 'U'), c.Batch, data.Seed, real(c.Alpha), imag(c.Alpha), real(c.Beta), imag(c.Beta))
	for which, shape := range [3]blas.Shape{c.Routine.A, blas.General, c.Routine.C} {
		x, d := c.Operand(which), data.Distributions[which]
		text += fmt.Sprintln(x.Rows, x.Cols, x.LD, x.Stride, c.Offset[which], int(shape), d.Kind, d.Parameters[0], d.Parameters[1], d.Parameters[2])
	}
	return text
}

// formats gives the relative error of one rounding, the least normal number and the largest.
var formats = map[gemm.DType]struct{ roundoff, least, largest float64 }{
	gemm.F64: {0x1p-53, 0x1p-1022, math.MaxFloat64}, gemm.F32: {0x1p-24, 0x1p-126, math.MaxFloat32},
	gemm.F16: {0x1p-11, 0x1p-14, 65504}, gemm.BF16: {0x1p-8, 0x1p-126, math.MaxFloat32},
}

// SumRoundoff bounds the rounding in one element, as a share of the sum of its terms' sizes. It holds for any data
// and any order of summation, with truncation as in tensor cores too.
func SumRoundoff(c blas.Case) float64 {
	_, _, depth := c.Extent()
	terms := float64(depth) * float64(len(c.Products())*(1+intmath.BoolToInt(c.Type.Complex())))
	return 2 * (terms + 4) * formats[blas.Real(c.Kind().ComputeType)].roundoff
}

// Roundoff is the relative error of rounding a result to its type.
func Roundoff(t gemm.DType) float64 { return formats[blas.Real(t)].roundoff }

func verifyCommand(c blas.Case, terms float64, cuda bool) string {
	_, _, depth := c.Extent()
	f := formats[blas.Real(c.Type)]
	result, spread := 2*f.roundoff, 0.0
	if cuda && c.Type.Size() == 2 {
		// By default cuBLAS may round the parts of a split sum to 16 bits.
		result, spread = 8*f.roundoff, 16*f.roundoff
	}
	text := fmt.Sprintln("verify", terms, SumRoundoff(c), result, spread, f.least, f.largest, depth, len(c.Products()))
	for _, p := range c.Products() {
		text += fmt.Sprintln(p[0].Operand, p[0].Op, p[1].Operand, p[1].Op)
	}
	return text
}
