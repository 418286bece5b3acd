package worker

import (
	"math"
	"math/cmplx"

	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm"
)

// bound is the one that every result on the GPU is held to. vendor allows for what cuBLAS does by default and our
// plans never do: adding partial sums in the result's type.
func bound(p harness.Problem, vendor bool) harness.Bound {
	terms, computing, storing := p.Terms(), p.ComputeType.Info().Roundoff, p.CType.Info().Roundoff
	if !p.Random {
		b := p.WorstCase()
		if vendor && storing > computing {
			b.Summing += 24 / math.Sqrt(terms) * storing
			b.Storing = 8 * storing
		}
		return b
	}
	// With inputs uniform in ±0.5, the terms of one element have about this sum of magnitudes, and their signed sum
	// is within its root. So the GPU need not add the magnitudes up.
	magnitude, spread := terms/16+1, math.Sqrt(terms)+1
	growth := 16.0
	// Tensor cores cut their f32 sums off, so those errors do not cancel.
	if p.AType.Info().Roundoff > computing || p.MathMode == gemm.MathXF32 {
		growth += spread
	}
	product := growth * magnitude * computing
	if p.MathMode == gemm.MathXF32 {
		product += spread * 0x1p-10
	}
	if p.AType.Float8() {
		product += float8Error(terms, p.FastAccumulation || vendor)
	}
	if vendor {
		product += 2 * spread * storing
	}
	// The last term is for beta, the bias, and an f16 result that is too small to be normal.
	floor := cmplx.Abs(p.Checked.Alpha)*product + 4*(cmplx.Abs(p.Checked.Beta)+1)*computing
	if epilogue, _ := gemm.EpilogueNamed(p.Epilogue); epilogue.Activation == "gelu" {
		return harness.Bound{Storing: 2 * storing, Floor: geluSlope * floor, Activating: geluError(p.Kind, vendor)}
	}
	return harness.Bound{Storing: 2 * storing, Floor: floor}
}

// float8Error is what the tensor cores may lose on 8-bit floats uniform in ±0.5. They are taken to keep 13 bits of a
// sum, and to cut off each term and, every 32 terms, the sum. Without fast accumulation, a sum moves to f32 after 128 terms.
func float8Error(terms float64, fast bool) float64 {
	run := min(terms, 128)
	if fast {
		run = terms
	}
	spread := math.Sqrt(run) + 1
	ofOneRun := (run/32 + 4*spread) * 0x1p-13 * spread / 2
	return ofOneRun * math.Sqrt(terms/run)
}

// geluSlope is the most by which GELU enlarges an error of its argument.
const geluSlope = 1.13

// geluError is how far GELU itself may be off, as a share of its argument. The GPU's tanh instruction has 11 good bits.
// cuBLAS may use it on any type, and a plan only where the result or the math mode has no more.
func geluError(k gemm.Kind, vendor bool) float64 {
	const tanhInstruction = 0x1p-10
	exact := 8 * k.ComputeType.Info().Roundoff
	if vendor || k.CType.Size() == 2 || k.MathMode == gemm.MathXF32 {
		return exact + tanhInstruction
	}
	return exact
}
