package workload

import (
	"regexp"
	"slices"

	"gemmtune/internal/gemm"
)

// sheetWriter is a vendor's tool whose tables have the columns m, n and k, and mean more than a plain sheet does.
type sheetWriter struct {
	// wrote reports whether a header, as column keys, is the tool's.
	wrote func(keys []string) bool
	// adjust turns a row's arguments into those of a plain sheet.
	adjust  func(*arguments)
	callers gemm.Callers
}

var sheetWriters = []sheetWriter{
	{wrote: isAiterHeader, adjust: adjustLinearLayer},
	// rocblas-gemm-tune
	{wrote: hasColumns("inputtype", "outputtype", "solutionindex"), adjust: adjustGEMMTune, callers: gemm.ViaRocBLAS},
	{wrote: hasColumns("rocblasgflops"), callers: gemm.ViaRocBLAS},
	// hipblaslt-bench, and its tuning file
	{wrote: hasColumns("groupedgemm", "batchcount", "atype"), callers: gemm.ViaHipBLASLt},
}

func hasColumns(wanted ...string) func([]string) bool {
	return func(keys []string) bool {
		return !slices.ContainsFunc(wanted, func(key string) bool { return !slices.Contains(keys, key) })
	}
}

var aiterFileName = regexp.MustCompile(`_untuned_(batched_)?gemm[^/]*$`)

// isAiterHeader knows the files of shapes that aiter and gradlib tune. Those with only M, N and K look like any sheet.
func isAiterHeader(keys []string) bool {
	own := func(key string) bool {
		return slices.Contains([]string{"scaleab", "bpreshuffle", "qdtypew", "cunum"}, key)
	}
	inBLASTerms := func(key string) bool { return slices.Contains(columnsByKey[key], argTransA) || key == "lda" }
	return (slices.ContainsFunc(keys, own) || hasColumns("bias", "outdtype")(keys)) && !slices.ContainsFunc(keys, inBLASTerms)
}

// adjustLinearLayer states y = x·Wᵀ, with x of M×K and W of N×K by rows, as a call by columns.
func adjustLinearLayer(a *arguments) {
	if !a.has(argPrecision) {
		a.fail("the row is of one of aiter's own kernels, and does not state its types; add a column dtype to tune it as a plain GEMM")
	}
	a.values[argM], a.values[argN] = a.values[argN], a.values[argM]
	a.values[argTransA], a.values[argTransB] = "T", "N"
}

// adjustGEMMTune knows that the table without strides holds the batches of pointers.
func adjustGEMMTune(a *arguments) {
	if !a.has(argStrideA) && a.integer(argBatch, 1) > 1 {
		a.values[argFunction] = anyPointers
	}
}
