package selection

import (
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

// tensileTypes are the types of input, output and computation that rocBLAS hands to Tensile.
var tensileTypes = [][3]gemm.DType{
	{gemm.F32, gemm.F32, gemm.F32}, {gemm.F64, gemm.F64, gemm.F64}, {gemm.C32, gemm.C32, gemm.C32}, {gemm.C64, gemm.C64, gemm.C64},
	{gemm.F16, gemm.F16, gemm.F16}, {gemm.F16, gemm.F16, gemm.F32}, {gemm.F16, gemm.F32, gemm.F32},
	{gemm.BF16, gemm.BF16, gemm.F32}, {gemm.BF16, gemm.F32, gemm.F32}, {gemm.I8, gemm.I32, gemm.I32},
}

// IsRocBLASType reports whether every release of rocBLAS has a GEMM with a kind's types.
func IsRocBLASType(k gemm.Kind) bool {
	return k.AType == k.BType && slices.Contains(tensileTypes, [3]gemm.DType{k.AType, k.CType, k.ComputeType})
}

// refuseForRocBLAS says why rocBLAS's override file can have no row for a problem, or gives "".
func refuseForRocBLAS(p gemm.Problem) string {
	switch {
	case p.Epilogue != "" || p.Scales != "":
		return "rocBLAS has no epilogues or scale factors"
	case p.AType.Float8() || p.BType.Float8():
		return "rocBLAS's override file has no 8-bit floats"
	case !IsRocBLASType(p.Kind):
		return fmt.Sprintf("rocBLAS has no GEMM from %s and %s to %s in %s", p.AType, p.BType, p.CType, p.ComputeType)
	}
	return ""
}

// Refuse says why neither library can be asked about a problem, or gives "". Which types hipBLASLt has depends on its
// build and the GPU, so the search finds that out.
func Refuse(p gemm.Problem) string {
	_, knownEpilogue := gemm.EpilogueNamed(p.Epilogue)
	switch {
	case p.Routine != gemm.GEMM:
		return "the ROCm back end does not tune " + p.Routine.Info().Function
	case !knownEpilogue:
		return fmt.Sprintf("the epilogue %s is unknown", p.Epilogue)
	case p.RowScales || p.FastAccumulation:
		return "the ROCm back end tunes neither scale factors for each row nor cuBLASLt's fast accumulation"
	case min(p.AType.Size(), p.BType.Size(), p.CType.Size(), p.ComputeType.Size()) == 0:
		return "one of its types is unknown"
	case min(p.M, p.N, p.K, p.Batch) < 1:
		return "it is empty, so no kernel runs"
	}
	return ""
}

// caller is the library that is tuned for a job. One that calls both is tuned in hipBLASLt, and one from another
// library's log in rocBLAS if that can take it.
func caller(j gemm.Job) gemm.Callers {
	if j.Callers&gemm.ViaHipBLASLt != 0 || j.Callers == 0 && refuseForRocBLAS(j.Problem) != "" {
		return gemm.ViaHipBLASLt
	}
	return gemm.ViaRocBLAS
}
