package workload

import (
	"fmt"
	"regexp"
	"strings"

	"gemmtune/internal/gemm"
)

// mkl is the line that MKL_VERBOSE=1 writes for every call. A call by rows is shown as the call by columns that it equals.
var mkl = format{find: marked(mklMarker), parse: parseMKL}

const mklMarker = "MKL_VERBOSE "

// The arguments in order. Scalars and matrices are shown as addresses.
var (
	mklPlain = []argument{argTransA, argTransB, argM, argN, argK, argUnknown,
		argUnknown, argLDA, argUnknown, argLDB, argUnknown, argUnknown, argLDC}
	mklStrided = []argument{argTransA, argTransB, argM, argN, argK, argUnknown,
		argUnknown, argLDA, argStrideA, argUnknown, argLDB, argStrideB, argUnknown, argUnknown, argLDC, argStrideC, argBatch}
	// A batch of pointers ends with the number of its groups, and their sizes.
	mklGroups = append(mklPlain[:len(mklPlain):len(mklPlain)], argUnknown, argBatch)
)

// mklTypes gives the types of A, C and the sums.
var mklTypes = map[string][]string{
	"sgemm": {"s", "s", "s"}, "dgemm": {"d", "d", "d"}, "cgemm": {"c", "c", "c"}, "zgemm": {"z", "z", "z"}, "hgemm": {"h", "h", "h"},
	"cgemm3m": {"c", "c", "c"}, "zgemm3m": {"z", "z", "z"}, "gemm_bf16bf16f32": {"b", "s", "s"}, "gemm_f16f16f32": {"h", "s", "s"},
	"gemm_e4m3e4m3f32": {"f8", "s", "s"}, "gemm_e5m2e5m2f32": {"b8", "s", "s"},
}

var (
	// mklName also takes the names of the SYCL interface, such as oneapi::mkl::blas::column_major::gemm<float>.
	mklName = regexp.MustCompile(`^[\w:<>]+`)
	// mklField is one argument. With several groups it is a list in braces.
	mklField = regexp.MustCompile(`\{[^}]*\}|[^,]+`)
)

func parseMKL(text string) call {
	text = strings.TrimLeft(text[len(mklMarker):], " \t")
	written := mklName.FindString(text)
	list, isCall := strings.CutPrefix(text[len(written):], "(")
	name := strings.TrimSuffix(strings.ToLower(written), "_64")
	isGEMM := strings.Contains(name, "gemm") && !strings.Contains(name, "gemmt")
	if !isCall && !isGEMM {
		return call{} // the version line
	}
	routine, order := gemm.GEMM, mklPlain
	if plain, found := strings.CutSuffix(name, "_batch_strided"); found {
		name, routine, order = plain, gemm.GemmBatchStrided, mklStrided
	} else if plain, found := strings.CutSuffix(name, "_batch"); found {
		name, routine, order = plain, gemm.GemmBatch, mklGroups
	}
	list, _, ends := strings.Cut(strings.ReplaceAll(list, "(nil)", "0"), ")")
	fields := strings.Split(list, ",")
	if routine == gemm.GemmBatch {
		fields = mklField.FindAllString(list, -1)
	}
	switch {
	case !isGEMM:
		return notGEMM(strings.ToLower(written[strings.LastIndexByte(written, ':')+1:]))
	case mklTypes[name] == nil:
		return call{reason: fmt.Sprintf("%.60s is a form of GEMM that is not tuned", written)}
	case !ends || len(fields) != len(order):
		return call{reason: "the MKL call is cut off, or does not have the arguments of a GEMM"}
	}
	first := mklGroup(name, routine, order, fields, 0)
	for group := 1; group <= strings.Count(fields[0], ","); group++ {
		first.more = append(first.more, mklGroup(name, routine, order, fields, group))
	}
	return first
}

// mklGroup is the call for one group of a batch. Every other routine has only group 0.
func mklGroup(name string, routine gemm.Routine, order []argument, fields []string, group int) call {
	var a arguments
	a.setAll([]argument{argAType, argCType, argComputeType}, mklTypes[name])
	for i, field := range fields {
		if list, isList := strings.CutPrefix(field, "{"); isList {
			field = ""
			if values := strings.Split(strings.TrimSuffix(list, "}"), ","); group < len(values) {
				field = values[group]
			}
		}
		a.set(order[i], strings.TrimSpace(field))
	}
	if routine == gemm.GemmBatch {
		a.values[argFunction] = anyPointers
	}
	c := a.foreignCall()
	c.job.Routine, c.caveat = routine, mklCaveat
	if c.job.CheckRoutine() != nil { // In a type that the batch routines are not tuned in, it is a batch like any other.
		c.job.Routine = gemm.GEMM
	}
	return c
}

var mklCaveat = scalarsUnknown("an MKL log")
