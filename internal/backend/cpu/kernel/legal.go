package kernel

import (
	"errors"
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

// Refuse says why there are no kernels for a problem, or gives "". The templates' own guard is in type.h.
func Refuse(p gemm.Problem) string {
	if err := p.CheckRoutine(); err != nil {
		return err.Error()
	}
	allowed := []gemm.DType{p.AType, p.AType.Info().Accumulator}
	switch {
	case !slices.Contains([]gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16}, p.AType.Info().Real):
		return fmt.Sprintf("the CPU back end has no %s kernels; it tunes f32, f64, f16, bf16 and complex f32 and f64", p.AType)
	case p.BType != p.AType || !slices.Contains(allowed, p.CType) || !slices.Contains(allowed, p.ComputeType):
		return fmt.Sprintf("the CPU back end has no kernels for %s and %s to %s, computed in %s", p.AType, p.BType, p.CType, p.ComputeType)
	case p.Epilogue != "":
		return "the CPU back end has no epilogues"
	}
	return ""
}

// Check says why the plan cannot run the problem, or gives nil. Every plan passes here before it is built.
func (p Plan) Check(problem gemm.Problem, isa ISA) error {
	f, err := p.familyFor(problem)
	if err != nil {
		return err
	}
	return f.check(p, problem, isa)
}

func (p Plan) familyFor(problem gemm.Problem) (family, error) {
	if reason := Refuse(problem); reason != "" {
		return nil, errors.New(reason)
	}
	if f := p.Form.find(); f != nil {
		return f, nil
	}
	return nil, errors.New("the form is unknown")
}

// maxTile bounds each side of the register tile.
const maxTile = 16

func tileInRange(tile [2]int) bool {
	return min(tile[0], tile[1]) >= 1 && max(tile[0], tile[1]) <= maxTile
}

// checkRegisters is for families that hold their tile in vector registers.
func (p Plan) checkRegisters(isa ISA) error {
	rows, cols := p.ThreadTile[0], p.ThreadTile[1]
	switch {
	case !slices.Contains([]int{128, 256, 512}, p.VectorBits) || p.VectorBits > isa.VectorBits:
		return errors.New("the CPU has no such vectors")
	case !tileInRange(p.ThreadTile) || rows*cols+min(rows, cols)+1 > isa.Registers:
		return errors.New("the tile does not fit the registers")
	}
	return nil
}
