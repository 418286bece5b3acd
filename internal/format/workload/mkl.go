package workload

import "strings"

// mkl is the line that MKL_VERBOSE=1 writes for every call.
var mkl = format{find: marked(mklMarker), parse: parseMKL}

const mklMarker = "MKL_VERBOSE "

// The arguments in order. Scalars and matrices are shown as addresses.
var (
	mklPlain = []argument{argTransA, argTransB, argM, argN, argK, argUnknown,
		argUnknown, argLDA, argUnknown, argLDB, argUnknown, argUnknown, argLDC}
	mklStrided = []argument{argTransA, argTransB, argM, argN, argK, argUnknown,
		argUnknown, argLDA, argStrideA, argUnknown, argLDB, argStrideB, argUnknown, argUnknown, argLDC, argStrideC, argBatch}
)

// mklTypes gives the types of A, C and the sums.
var mklTypes = map[string][]string{
	"sgemm": {"s", "s", "s"}, "dgemm": {"d", "d", "d"}, "cgemm": {"c", "c", "c"}, "zgemm": {"z", "z", "z"}, "hgemm": {"h", "h", "h"},
	"cgemm3m": {"c", "c", "c"}, "zgemm3m": {"z", "z", "z"}, "gemm_bf16bf16f32": {"b", "s", "s"}, "gemm_f16f16f32": {"h", "s", "s"},
}

func parseMKL(text string) call {
	text = strings.TrimLeft(text[len(mklMarker):], " \t")
	name := identifier(text)
	list, isCall := strings.CutPrefix(text[len(name):], "(")
	if !isCall {
		return call{} // the version line
	}
	name = strings.TrimSuffix(strings.ToLower(name), "_64")
	routine, strided := strings.CutSuffix(name, "_batch_strided")
	types, order := mklTypes[routine], mklPlain
	if strided {
		order = mklStrided
	}
	list, _, ends := strings.Cut(list, ")")
	fields := strings.Split(list, ",")
	switch {
	case types == nil && strings.Contains(name, "gemm") && !strings.Contains(name, "gemmt"):
		return call{reason: identifier(text[:min(len(text), 60)]) + " is not read from an MKL log"}
	case types == nil:
		return notGEMM(name)
	case !ends || len(fields) != len(order):
		return call{reason: "the MKL call is cut off, or does not have the arguments of a GEMM"}
	}
	var a arguments
	a.setAll([]argument{argAType, argCType, argComputeType}, types)
	a.setAll(order, fields)
	c := a.foreignCall()
	c.caveat = mklCaveat
	return c
}

var mklCaveat = scalarsUnknown("an MKL log")
