package rocblasbench

import (
	"math"
	"regexp"

	"gemmtune/internal/backend/rocm/timing"
)

// numericsCheck has rocBLAS say of each call's output whether it holds a NaN. The error column cannot show one: the
// testers of the _ex functions keep the larger of 0 and the error, which for NaN is 0.
const numericsCheck = "ROCBLAS_CHECK_NUMERICS=1"

var outputNumerics = regexp.MustCompile(`:- Output :\s*has_NaN (\d)`)

// numerics is what a run under numericsCheck found in the results of all its calls.
type numerics int

const (
	notReported numerics = iota
	noNaN
	hasNaN
)

func parseNumerics(output string) numerics {
	found := notReported
	for _, line := range outputNumerics.FindAllStringSubmatch(output, -1) {
		if line[1] != "0" {
			return hasNaN
		}
		found = noNaN
	}
	return found
}

// markNaN puts back the NaN that the error column has lost.
func markNaN(r timing.Row) {
	if !math.IsNaN(r.Number(timing.ErrorColumn)) {
		r[timing.ErrorColumn] = "nan"
	}
}

// hidesNaN reports whether an error of 0 is more likely a NaN than an exact result, where rocBLAS did not say.
func hidesNaN(reference, tuned answer) bool {
	return tuned.numerics == notReported && tuned.Number(timing.ErrorColumn) == 0 && reference.Number(timing.ErrorColumn) > 0
}
