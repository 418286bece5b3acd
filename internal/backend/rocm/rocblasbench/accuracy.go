package rocblasbench

import (
	"fmt"
	"math"
	"regexp"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

const (
	errorColumn = "norm_error_1"
	// largestBound caps a bound on the relative error, so that a result of zeros never passes.
	largestBound = 0.5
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
func (r Row) markNaN() {
	if !math.IsNaN(r.Number(errorColumn)) {
		r[errorColumn] = "nan"
	}
}

// hidesNaN reports whether an error of 0 is more likely a NaN than an exact result, where rocBLAS did not say.
func hidesNaN(reference, tuned answer) bool {
	return tuned.numerics == notReported && tuned.Number(errorColumn) == 0 && reference.Number(errorColumn) > 0
}

// bound is the largest relative error in the Frobenius norm that rounding explains in one product: that of the
// result, and that of k additions, which grows with the root of k. Integers are exact.
func bound(p gemm.Problem) float64 {
	const slack = 4
	err := p.CType.Info().Roundoff + math.Sqrt(float64(p.K))*p.ComputeType.Info().Roundoff
	if p.MathMode == gemm.MathXF32 {
		err += 0x1p-10
	}
	if p.Flags&gemm.FlagAltFP16 != 0 { // The CPU's product then cuts its inputs to bf16, and only gfx90a does the same.
		err += 2 * gemm.BF16.Info().Roundoff
	}
	return min(slack*err, largestBound)
}

// judge compares the error that rocblas-bench found in the tuned result with the bound. It exits with 0 either way.
func judge(p gemm.Problem, reference, tuned Row) backend.Check {
	// Errors within this factor of each other count as alike.
	const alike = 16
	if _, printed := tuned[errorColumn]; !printed {
		return backend.Check{Invalid: name + " did not check the result; it needs a build with a reference BLAS"}
	}
	ours, theirs := math.Abs(tuned.Number(errorColumn)), math.Abs(reference.Number(errorColumn))
	// The errors of a batch are summed. Allowing the bound for each would let one wrong product through in a large
	// batch, so the untuned library's sum sets the scale.
	sum := bound(p) * float64(p.Batch)
	limit := sum
	if theirs <= sum {
		limit = min(sum, bound(p)+alike*theirs)
	}
	switch {
	case ours <= limit:
		return backend.Check{}
	case !(theirs <= sum) && !(ours > alike*theirs) && math.IsNaN(ours) == math.IsNaN(theirs):
		return backend.Check{Invalid: fmt.Sprintf("untuned rocBLAS fails the result check as well (error %s, bound %.2g); try another --initialization",
			reference[errorColumn], sum)}
	}
	return backend.Check{Wrong: fmt.Sprintf("wrong result: the relative error is %s, and the bound %.2g", tuned[errorColumn], limit)}
}
