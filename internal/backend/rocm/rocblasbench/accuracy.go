package rocblasbench

import (
	"fmt"
	"math"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

// roundoff is the largest relative error of one rounding.
var roundoff = map[gemm.DType]float64{
	gemm.F64: 0x1p-53, gemm.C64: 0x1p-53, gemm.F32: 0x1p-24, gemm.C32: 0x1p-24, gemm.F16: 0x1p-11, gemm.BF16: 0x1p-8,
	gemm.F8: 0x1p-4, gemm.BF8: 0x1p-3,
}

// bound is the largest relative error in the Frobenius norm that rounding explains in one product: that of the
// result, and that of k additions, which grows with the root of k. Integers are exact.
func bound(p gemm.Problem) float64 {
	const slack, ceiling = 4, 0.5
	err := roundoff[p.CType] + math.Sqrt(float64(p.K))*roundoff[p.ComputeType]
	if p.MathMode == gemm.MathXF32 {
		err += 0x1p-10
	}
	return min(slack*err, ceiling)
}

// judge compares the error that rocblas-bench found in the tuned result with the bound. It exits with 0 either way.
func judge(p gemm.Problem, reference, tuned Row) backend.Check {
	const column, kin = "norm_error_1", 16
	if _, printed := tuned[column]; !printed {
		return backend.Check{Invalid: name + " did not check the result; it needs a build with a reference BLAS"}
	}
	ours, theirs := math.Abs(tuned.Number(column)), math.Abs(reference.Number(column))
	// The errors of a batch are summed. Allowing the bound for each would let one wrong product through in a large
	// batch, so the untuned library's sum sets the scale.
	sum := bound(p) * float64(p.Batch)
	limit := sum
	if theirs <= sum {
		limit = min(sum, bound(p)+kin*theirs)
	}
	switch {
	case ours <= limit:
		return backend.Check{}
	case !(theirs <= sum) && !(ours > kin*theirs) && math.IsNaN(ours) == math.IsNaN(theirs):
		return backend.Check{Invalid: fmt.Sprintf("untuned rocBLAS fails the result check as well (error %s, bound %.2g); try another --initialization",
			reference[column], sum)}
	}
	return backend.Check{Wrong: fmt.Sprintf("wrong result: the relative error is %s, and the bound %.2g", tuned[column], limit)}
}
