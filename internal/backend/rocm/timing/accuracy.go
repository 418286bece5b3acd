package timing

import (
	"fmt"
	"math"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

const (
	// ErrorColumn has the relative error of a result that was checked.
	ErrorColumn = "norm_error_1"
	// LargestBound caps a bound on the relative error, so that a result of zeros never passes.
	LargestBound = 0.5
)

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
	return min(slack*err, LargestBound)
}

// Judge compares the error that a library's benchmark program found in the tuned result with the bound. The program exits
// with 0 either way.
func Judge(p gemm.Problem, program, library string, reference, tuned Row) backend.Check {
	// Errors within this factor of each other count as alike.
	const alike = 16
	if _, printed := tuned[ErrorColumn]; !printed {
		return backend.Check{Invalid: program + " did not check the result; it needs a build with a reference BLAS"}
	}
	ours, theirs := math.Abs(tuned.Number(ErrorColumn)), math.Abs(reference.Number(ErrorColumn))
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
		return backend.Check{Invalid: fmt.Sprintf("untuned %s fails the result check as well (error %s, bound %.2g); try another --initialization",
			library, reference[ErrorColumn], sum)}
	}
	return backend.Check{Wrong: fmt.Sprintf("wrong result: the relative error is %s, and the bound %.2g", tuned[ErrorColumn], limit)}
}
