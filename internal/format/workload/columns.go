package workload

import (
	"regexp"
	"slices"
	"strings"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/gemm"
)

// column is the arguments that a sheet's column gives: none, one, or both transpositions.
type column []argument

func (c column) isSize() bool { return len(c) == 1 && argM <= c[0] && c[0] <= argK }

var (
	// remark is such as the "(rows)" of "M (rows)".
	remark    = regexp.MustCompile(`\s*[(\[].*[)\]]\s*$`)
	notInName = regexp.MustCompile(`\b[ _.-]+|[*:_\s]`)
)

func columnKey(name string) string {
	return notInName.ReplaceAllString(remark.ReplaceAllString(strings.ToLower(name), ""), "")
}

// columnsByKey has rocBLAS's names, and what people write.
var columnsByKey = func() map[string]column {
	byKey := map[string]column{"trans": {argTransA, argTransB}, "transpose": {argTransA, argTransB}, "layout": {argTransA, argTransB}}
	for arg, names := range spellings {
		for _, name := range names {
			if len(name) > 1 && arg != int(argFunction) && (arg < int(argBias) || arg > int(argBatchMode)) {
				byKey[columnKey(name)] = column{argument(arg)}
			}
		}
	}
	for arg, keys := range map[argument]string{
		argM: "m dimm", argN: "n dimn", argK: "k dimk", argPrecision: "type dtype datatype", argBatch: "b batches batchsize",
		argTransA: "ta at opa", argTransB: "tb bt opb", argCallCount: "calls count counts", argBias: "bias",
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
func (s sheet) setCell(a *arguments, c column, cell string) {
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
	case arg == argBias && isTrue:
		a.set(argEpilogue, gemm.EpilogueBias)
	case arg == argBias && isBoolean:
		a.set(argEpilogue, "none")
	case arg == argBias:
		a.fail("bias is %.40q, not true or false", cell)
	case argAlpha <= arg && arg <= argBetaImag:
		a.set(arg, strings.NewReplacer(",", ".", "\u2212", "-").Replace(cell))
	case c.isSize() || argLDA <= arg && arg <= argBatch || arg == argIters || arg == argCallCount:
		digits, ok := csvfile.PlainDigits(cell, s.separator)
		if !ok {
			a.fail("%s is %q, which may have decimals or thousands; write it with digits alone", spellings[arg][0], cell)
		}
		a.set(arg, digits)
	default:
		a.set(arg, cell)
	}
}
