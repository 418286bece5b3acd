package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// argument is a rocBLAS argument, whether it came as a flag or as a YAML key.
type argument byte

const (
	argUnknown argument = iota
	argFunction
	argPrecision
	argTransA
	argTransB
	argM
	argN
	argK
	argAlpha
	argAlphaImag
	argBeta
	argBetaImag
	argAType
	argBType
	argCType
	argDType
	argComputeType
	argLDA
	argLDB
	argLDC
	argLDD
	argStrideA
	argStrideB
	argStrideC
	argStrideD
	argBatch
	argIters
	argCallCount
	argMathMode
	argEpilogue
	// Options, which a library logs only in some releases or calls.
	argAlgo
	argSolution
	argFlags
	argAtomicsMode
	argActivation
	argBatchMode
	argBiasType
	argBiasSource
	argBiasStride
	argComputeIn
	// Options that are on where their flag has no value.
	argAtomicsAllowed
	argAtomicsNotAllowed
	argBias
	argScaleA
	argScaleB
	argScaleC
	argScaleD
	argRowScales
	argFastAccumulation
	argGrouped
	argUseE
	argGradient
	argSwizzle
	argAmax
	argAlphaVector
	argQuantized
	// argStorage is a column that says whether the matrices lie by rows.
	argStorage
	// The rest matter only in the lines of routineProgram.
	argUplo
	argIncX
	argIncY
	numArguments
)

func (arg argument) isOption() bool { return argAlgo <= arg && arg <= argQuantized }
func (arg argument) isSwitch() bool { return argAtomicsAllowed <= arg && arg <= argQuantized }

// spellings has the name for messages first. A YAML 1.1 tool saves the key N as false.
var spellings = [numArguments][]string{
	argFunction: {"function", "f", "rocblas_function"}, argPrecision: {"precision", "r"},
	argTransA: {"transposeA", "transA"}, argTransB: {"transposeB", "transB"},
	argM: {"m", "M", "sizem"}, argN: {"n", "N", "sizen", "false"}, argK: {"k", "K", "sizek"},
	argAlpha: {"alpha"}, argAlphaImag: {"alphai"}, argBeta: {"beta"}, argBetaImag: {"betai"},
	argAType: {"a_type"}, argBType: {"b_type"}, argCType: {"c_type"}, argDType: {"d_type"},
	argComputeType: {"compute_type", "composite_compute_type", "compute_type_gemm"},
	argLDA:         {"lda"}, argLDB: {"ldb"}, argLDC: {"ldc"}, argLDD: {"ldd"},
	argStrideA: {"stride_a", "bsa"}, argStrideB: {"stride_b", "bsb"}, argStrideC: {"stride_c", "bsc"},
	argStrideD: {"stride_d"}, argBatch: {"batch_count", "batch"}, argMathMode: {"math_mode"},
	argIters: {"iters", "i"}, argCallCount: {"call_count"}, argEpilogue: {"epilogue"},
	argAlgo: {"algo"}, argSolution: {"solution_index"}, argFlags: {"flags"}, argAtomicsMode: {"atomics_mode"},
	argActivation: {"activation_type", "activation"}, argBatchMode: {"batch_mode"},
	argBiasType: {"bias_type"}, argBiasSource: {"bias_source"}, argBiasStride: {"bias_stride"},
	argComputeIn:      {"compute_input_typeA", "compute_input_typeB"},
	argAtomicsAllowed: {"atomics_allowed"}, argAtomicsNotAllowed: {"atomics_not_allowed"}, argBias: {"bias_vector"},
	argScaleA: {"scaleA"}, argScaleB: {"scaleB"}, argScaleC: {"scaleC"}, argScaleD: {"scaleD"},
	argRowScales: {"row_scales"}, argFastAccumulation: {"fast_accumulation"},
	argGrouped: {"grouped_gemm"}, argUseE: {"use_e"}, argGradient: {"gradient"},
	argSwizzle: {"swizzleA", "swizzleB", "swizzle_a", "swizzle_b", "bpreshuffle"}, argAmax: {"amaxD", "amaxScaleA", "amaxScaleB"},
	argAlphaVector: {"scaleAlpha_vector"}, argQuantized: {"scaleAB", "q_dtype_a", "q_dtype_w", "int4_encoding"},
	argUplo: {"uplo"}, argIncX: {"incx"}, argIncY: {"incy"},
}

var argumentsByName = func() map[string]argument {
	byName := map[string]argument{}
	for arg, names := range spellings {
		for _, name := range names {
			byName[name], byName[strings.ToLower(name)] = argument(arg), argument(arg)
		}
	}
	return byName
}()

func argumentNamed(name string) argument {
	if arg, ok := argumentsByName[name]; ok {
		return arg
	}
	return argumentsByName[strings.ToLower(name)]
}

// arguments are the values of one call as text. Its readers keep the first thing that is wrong.
type arguments struct {
	values    [numArguments]string
	reason    string
	pastLimit bool
}

func (a *arguments) has(arg argument) bool { return a.values[arg] != "" }

func (a *arguments) set(arg argument, value string) { a.setNamed(arg, "", value) }

// setNamed takes the name that the argument had, for a message, where several names stand for it.
func (a *arguments) setNamed(arg argument, name, value string) {
	switch {
	case arg == argUnknown || value == "" && arg.isOption():
		return
	case unserved[arg] != "" && isOn(value):
		a.fail("%s asks for %s, and such calls are not tuned", cmp.Or(name, spellings[arg][0]), unserved[arg])
	case value == "":
		a.fail("%s has no value", spellings[arg][0])
	case a.has(arg) && a.values[arg] != value && argM <= arg && arg <= argK:
		a.fail("%s is given twice, as when two calls are mixed in one line", spellings[arg][0])
	}
	a.values[arg] = value
}

// setAll gives values to arguments in order. There must be enough of them.
func (a *arguments) setAll(args []argument, values []string) {
	for i, arg := range args {
		a.set(arg, strings.TrimSpace(values[i]))
	}
}

// assume gives a value to the arguments that have none.
func (a *arguments) assume(value string, args ...argument) {
	for _, arg := range args {
		a.values[arg] = cmp.Or(a.values[arg], value)
	}
}

func (a *arguments) fail(format string, args ...any) {
	if a.reason == "" {
		a.reason = fmt.Sprintf(format, args...)
	}
}

func (a *arguments) reject(arg argument, wanted string) {
	a.fail("%s is %.40q, not %s", spellings[arg][0], a.values[arg], wanted)
}

// integer gives the nearest int64 to a number that is too large for one.
func (a *arguments) integer(arg argument, omitted int64) int64 {
	if !a.has(arg) {
		return omitted
	}
	n, err := strconv.ParseInt(a.values[arg], 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		a.reject(arg, "a whole number")
	}
	return n
}

func (a *arguments) scalar(arg argument, omitted gemm.Scalar) gemm.Scalar {
	if !a.has(arg) {
		return omitted
	}
	x, err := strconv.ParseFloat(a.values[arg], 64)
	if !errors.Is(err, strconv.ErrSyntax) {
		return gemm.Scalar(x)
	}
	// These are C's and YAML's spellings, which Go lacks.
	if word := strings.ToLower(strings.TrimLeft(a.values[arg], "+-.")); word != "nan" && word != "inf" {
		a.reject(arg, "a number")
	}
	return gemm.Scalar(math.NaN())
}

// splitComplex parts a scalar that is written as (re,im) or (re: im).
func (a *arguments) splitComplex(re, im argument) {
	pair, isPair := strings.CutPrefix(a.values[re], "(")
	if at := strings.IndexAny(pair, ",:"); isPair && at >= 0 {
		a.values[re], a.values[im] = pair[:at], strings.Trim(pair[at+1:], " )")
	}
}

func (a *arguments) dtype(arg argument, omitted gemm.DType) gemm.DType {
	if !a.has(arg) {
		return omitted
	}
	t, ok := gemm.ParseDType(a.values[arg])
	if !ok {
		a.reject(arg, "a type that a GEMM takes")
	}
	return t
}

func (a *arguments) op(arg argument) gemm.Op {
	switch cmp.Or(a.values[arg], "N") {
	case "N", "n", "false":
		return gemm.NoTrans
	case "T", "t":
		return gemm.Trans
	case "C", "c":
		return gemm.ConjTrans
	}
	a.reject(arg, "N, T or C")
	return gemm.NoTrans
}
