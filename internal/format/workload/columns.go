package workload

import (
	"regexp"
	"slices"
	"strings"

	"gemmtune/internal/base/csvfile"
)

// column is the arguments that a sheet's column gives: none, one, or both transpositions.
type column []argument

func (c column) isSize() bool { return len(c) == 1 && argM <= c[0] && c[0] <= argK }

var (
	// remark is such as the "(rows)" of "M (rows)", or the "[0]:" before hipblaslt-bench's first column.
	remark = regexp.MustCompile(`\s*[(\[].*[)\]]\s*$|^\[\d+\]:`)
	// blasFunction matches those of rocBLAS's functions that have a row with m, n and k, and gemmtune's routines.
	blasFunction = regexp.MustCompile(`^(rocblas_)?([sdczh]?gemm(_strided)?(_batched)?(_ex3?)?|[sdcz]?(gemmt|geam|gemv|syrk)\w*)$`)
	notInName    = regexp.MustCompile(`\b[ _.-]+|[*:_\s]`)
)

func columnKey(name string) string {
	return notInName.ReplaceAllString(remark.ReplaceAllString(strings.ToLower(name), ""), "")
}

// columnsByKey has rocBLAS's names, and what people write.
var columnsByKey = func() map[string]column {
	byKey := map[string]column{"trans": {argTransA, argTransB}, "transpose": {argTransA, argTransB}, "layout": {argTransA, argTransB}}
	for arg, names := range spellings {
		for _, name := range names {
			if len(name) > 1 && arg != int(argAlgo) && arg != int(argSolution) {
				byKey[columnKey(name)] = column{argument(arg)}
			}
		}
	}
	for arg, keys := range map[argument]string{
		argM: "m dimm", argN: "n dimn", argK: "k dimk", argPrecision: "type dtype datatype inputtype inputdtype intype indtype", argBatch: "b batches batchsize",
		argTransA: "ta at opa", argTransB: "tb bt opb", argCallCount: "calls count counts", argBias: "bias usebias hasbias",
		argCType: "outputtype outputdtype outtype outdtype", argComputeType: "acctype accdtype accumtype accumulator computedtype",
		argActivation: "act", argBiasType: "biasdtype", argAlphaImag: "alphaimag", argBetaImag: "betaimag",
		argBatchMode: "pointerbatch", argFunction: "routine", argStorage: "order major storage",
	} {
		for key := range strings.FieldsSeq(keys) {
			byKey[key] = column{arg}
		}
	}
	return byKey
}()

// columnsNamed is nil unless the names are a header.
func columnsNamed(names []string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = columnsByKey[columnKey(name)]
		if strings.EqualFold(name, "d_type") {
			columns[i] = column{argDType}
		}
	}
	for _, size := range []argument{argM, argN, argK} {
		if !slices.ContainsFunc(columns, func(c column) bool { return slices.Contains(c, size) }) {
			return nil
		}
	}
	return columns
}

var booleans = map[string]bool{"true": true, "yes": true, "y": true, "1": true, "false": false, "no": false, "0": false}

// setCell leaves the argument of an empty cell to its default.
func (s sheet) setCell(a *arguments, c column, name, cell string) {
	if c == nil || cell == "" {
		return
	}
	isTrue, isBoolean := booleans[strings.ToLower(cell)]
	switch arg := c[0]; {
	case len(c) == 2 && len(cell) == 2:
		a.setAll(c, strings.Split(cell, ""))
	case len(c) == 2:
		a.fail("the transpositions are %.40q, not two of N, T and C", cell)
	case (arg == argTransA || arg == argTransB) && isTrue:
		a.set(arg, "T")
	case (arg == argTransA || arg == argTransB) && isBoolean:
		a.set(arg, "N")
	case arg == argBias && !isBoolean && isOn(cell):
		a.fail("bias is %.40q, not true or false", cell)
	case arg == argFunction:
		if blasFunction.MatchString(cell) { // Otherwise it is the program's own.
			a.set(arg, cell)
		}
	case arg == argStorage:
		if strings.HasPrefix(strings.ToLower(cell), "row") {
			a.fail("%s is %.40q, and a sheet is by columns; swap m with n, and A's columns with B's", name, cell)
		}
	case argAlpha <= arg && arg <= argBetaImag:
		a.set(arg, strings.NewReplacer(",", ".", "\u2212", "-").Replace(cell))
	case c.isSize() || argLDA <= arg && arg <= argBatch || arg == argIters || arg == argCallCount:
		digits, ok := csvfile.PlainDigits(cell, s.separator)
		if !ok {
			a.fail("%s is %q, which may have decimals or thousands; write it with digits alone", spellings[arg][0], cell)
		}
		a.set(arg, digits)
	default:
		a.setNamed(arg, name, cell)
	}
}
