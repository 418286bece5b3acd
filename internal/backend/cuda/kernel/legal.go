package kernel

import (
	"errors"
	"fmt"
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// What the back end tunes. A family may offer less.
var (
	// servedTypes are the input, result and compute types, besides the 8-bit floats.
	servedTypes = [][3]gemm.DType{
		{gemm.F32, gemm.F32, gemm.F32}, {gemm.F64, gemm.F64, gemm.F64},
		{gemm.F16, gemm.F16, gemm.F32}, {gemm.F16, gemm.F32, gemm.F32}, {gemm.F16, gemm.F16, gemm.F16},
		{gemm.BF16, gemm.BF16, gemm.F32}, {gemm.BF16, gemm.F32, gemm.F32},
		{gemm.C32, gemm.C32, gemm.C32}, {gemm.C64, gemm.C64, gemm.C64}, {gemm.I8, gemm.I32, gemm.I32},
	}
	// ServedEpilogues are the names of those besides none.
	ServedEpilogues = []string{gemm.EpilogueBias, "relu", "relu_bias", "gelu", "gelu_bias"}
)

// Refuse gives the reason why no plan can serve a problem, or "".
func Refuse(p gemm.Problem) string {
	epilogue, _ := gemm.EpilogueNamed(p.Epilogue)
	switch {
	case p.Routine != gemm.GEMM:
		return "the CUDA back end does not tune " + p.Routine.Info().Function
	case p.Epilogue != "" && !slices.Contains(ServedEpilogues, p.Epilogue):
		return "the CUDA back end does not tune the epilogue " + p.Epilogue
	case p.AType.Float8() && p.BType.Float8():
		return refuseFloat8(p)
	case p.AType != p.BType || !slices.Contains(servedTypes, [3]gemm.DType{p.AType, p.CType, p.ComputeType}):
		return fmt.Sprintf("the CUDA back end does not tune %s to %s computed in %s", p.AType, p.CType, p.ComputeType)
	case p.Pointers && p.Epilogue != "":
		return "the CUDA back end tunes no epilogue on a batch of pointers"
	case epilogue.Activation != "" && (p.AType.Complex() || p.AType.Integer()):
		return fmt.Sprintf("the CUDA back end tunes %s only on real floating types", epilogue.Activation)
	}
	return ""
}

// refuseFloat8 lets through what torch._scaled_mm asks of cuBLASLt, but for a result in 8 bits.
func refuseFloat8(p gemm.Problem) string {
	switch {
	case p.ComputeType != gemm.F32 || !slices.Contains([]gemm.DType{gemm.F16, gemm.BF16, gemm.F32}, p.CType):
		return "the CUDA back end tunes 8-bit floats only to f16, bf16 or f32, computed in f32"
	case p.AType == gemm.BF8 && p.BType == gemm.BF8:
		return "cuBLASLt does not multiply e5m2 by e5m2"
	case p.Batch > 1 || p.Pointers:
		return "the CUDA back end tunes no batch of 8-bit floats"
	case p.Scales != "" && p.Scales != "ab":
		return "the CUDA back end tunes scale factors only for A and B together"
	case p.RowScales && p.Scales == "":
		return "RowScales needs Scales: ab"
	case p.Epilogue != "" && p.CType == gemm.F32:
		return "the CUDA back end tunes an epilogue on 8-bit floats only with a 16-bit result"
	}
	return ""
}

// Offers reports whether a family has kernels for a problem on a GPU.
func Offers(name Family, p gemm.Problem, g gpu.GPU) bool {
	f := name.find()
	return f != nil && Refuse(p) == "" && f.offers(p, g)
}

// Limits of the hardware.
const (
	registerFile = 65536
	maxRegisters = 255
	maxThreads   = 1024
	maxGrid      = 65535
	maxCluster   = 16
	// reservedShared is the shared memory that the driver adds to each block's.
	reservedShared = 1024
	// maxSize keeps the indexes of our kernels within an int.
	maxSize = 1 << 26
	// hopper brought clusters, overlapping launches and the f64 instruction that we use.
	hopper = 90
	// Float8Capability brought the 8-bit floats.
	Float8Capability = 89
)

// Clusters reports whether a GPU can split k among blocks, and overlap launches.
func Clusters(g gpu.GPU) bool { return g.Capability >= hopper }

// Workspace is the most that a plan may need: what PyTorch gives cuBLASLt for an epilogue or 8-bit floats, and
// otherwise cuBLAS's own size.
func Workspace(p gemm.Problem) int64 {
	if p.Epilogue != "" || p.AType.Float8() {
		return 1 << 20
	}
	return 32 << 20
}

// The search asks about a great many plans, so these are made once.
var (
	errFamily    = errors.New("its family has no kernel for these types on this GPU")
	errRange     = errors.New("one of its parameters is out of range")
	errReduction = errors.New("its reduction would lose precision")
	errPad       = errors.New("it has nothing that can be padded, or the copies would not fit the workspace")
	errClusters  = errors.New("this GPU can neither split k among blocks nor overlap launches")
	errResources = errors.New("it needs more threads, registers or shared memory than a block has")
	errBoxes     = errors.New("TMA cannot load its tiles from these operands")
	errGrid      = errors.New("it needs more blocks than a launch has, or leaves one without work")
)

// Check says why a plan cannot serve a problem. Whether cuBLASLt takes a configuration, only the device can tell.
func (p Plan) Check(problem gemm.Problem, g gpu.GPU) error {
	if !Offers(p.Family, problem, g) {
		return errFamily
	}
	return p.Family.find().check(p, problem, g)
}

func (l Layout) canPad(p gemm.Problem) bool {
	bytes := l.paddedBytes(p)
	return bytes > 0 && bytes <= float64(Workspace(p)) && p.Batch <= maxGrid && !p.Pointers
}

func (l Layout) paddedBytes(p gemm.Problem) float64 {
	return l.A.paddedBytes(p.A(), p.AType) + l.B.paddedBytes(p.B(), p.BType)
}

// paddedBytes rounds columns up as launch.c does.
func (o Operand) paddedBytes(x gemm.Matrix, t gemm.DType) float64 {
	if !o.Padded {
		return 0
	}
	column, line := int(x.Rows*t.Size()), 128
	if column < 256 {
		line = widest
	}
	if x.Stride == 0 {
		x.Batch = 1
	}
	return 256 + float64(intmath.RoundUp(column, line))*float64(x.Cols)*float64(x.Batch)
}
