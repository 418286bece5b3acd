package rocblasbench

import (
	"fmt"
	"math"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

const (
	errorColumn = "norm_error_1"
	// largestBound caps a bound on the relative error, so that a result of zeros never passes.
	largestBound = 0.5
)

// bound is the largest relative error in the Frobenius norm that rounding explains in one product: that of the
// result, and that of k additions, which grows with the root of k. Integers are exact.
func bound(p gemm.Problem) float64 {
	const slack = 4
	err := p.CType.Info().Roundoff + math.Sqrt(float64(p.K))*p.ComputeType.Info().Roundoff
	if p.MathMode == gemm.MathXF32 {
		err += 0x1p-10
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
