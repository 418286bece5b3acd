package worker

import (
	"math"

	"gemmtune/internal/gemm"
)

// roundoff is the largest relative error of one rounding. Whole numbers have none.
var roundoff = map[gemm.DType]float64{
	gemm.F16: 0x1p-11, gemm.BF16: 0x1p-8, gemm.F32: 0x1p-24, gemm.C32: 0x1p-24, gemm.F64: 0x1p-53, gemm.C64: 0x1p-53,
}

// Tolerance bounds the error of one element at relative·|exact| + absolute, for inputs that are uniform in ±0.5.
// vendor allows for what cuBLAS does by default and our plans never do: adding partial sums in the result's type.
func Tolerance(p gemm.Problem, alpha, beta float64, vendor bool) (relative, absolute float64) {
	k := float64(p.K)
	if p.AType.Complex() {
		k *= 2
	}
	// The terms of one element have about this sum of magnitudes, and their signed sum is within its root.
	magnitude, spread := k/16+1, math.Sqrt(k)+1
	growth := 16.0
	// Tensor cores cut their f32 sums off, so those errors do not cancel.
	if p.ComputeType != gemm.F16 && (p.AType.Size() == 2 || p.MathMode == gemm.MathXF32) {
		growth += spread
	}
	product := growth * magnitude * roundoff[p.ComputeType]
	if p.MathMode == gemm.MathXF32 {
		product += spread * 0x1p-10
	}
	if vendor {
		product += 2 * spread * roundoff[p.CType]
	}
	// The last term is for beta, the bias, and an f16 result that is too small to be normal.
	return 2 * roundoff[p.CType], math.Abs(alpha)*product + 4*(math.Abs(beta)+1)*roundoff[p.ComputeType]
}
