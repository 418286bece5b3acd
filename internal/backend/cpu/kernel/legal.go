package kernel

import (
	"errors"
	"fmt"
	"slices"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

const (
	// MaxWorkspace bounds the memory that a plan takes beside the operands, for each thread.
	MaxWorkspace = 32 << 20
	// MaxTile bounds each side of the register tile.
	MaxTile = 16
	// maxBaked bounds the bytes of A in a baked kernel, which may copy it whole.
	maxBaked = 32 << 10
	// stagedRows is STAGED_ROWS of the driver.
	stagedRows = 1024
	// minPart is the least share of k that a thread gets.
	minPart = 32
)

// Check says why the plan cannot run the problem, or gives nil. Every plan passes here before it is built,
// also one from a logic file, since the kernels trust their numbers.
func (p Plan) Check(problem gemm.Problem, isa ISA) error {
	v := ViewOf(problem, p.Swap)
	rows, cols := p.ThreadTile[0], p.ThreadTile[1]
	switch {
	case !slices.Contains([]Form{Outer, Dot, Baked}, p.Form):
		return errors.New("the form is unknown")
	case !slices.Contains([]int{128, 256, 512}, p.VectorBits) || p.VectorBits > isa.VectorBits:
		return errors.New("the CPU has no such vectors")
	case min(rows, cols) < 1 || max(rows, cols) > MaxTile || rows*cols+min(rows, cols)+1 > isa.Registers:
		return errors.New("the tile does not fit the registers")
	case p.Form == Baked && (p.Swap || v.Narrow || intmath.RoundUp(v.Rows, p.Lanes(v)) > maxBaked/v.Real/v.Depth):
		return errors.New("only a small f32 or f64 problem can be baked, and not swapped")
	case p.Form == Baked:
		return nil
	}
	for _, check := range []func(View) error{p.checkPacking, p.checkBlocks, p.checkTasks} {
		if err := check(v); err != nil {
			return err
		}
	}
	if p.workspace(v) > float64(MaxWorkspace*p.Threads) {
		return errors.New("it needs too much workspace")
	}
	return nil
}

func (p Plan) checkPacking(v View) error {
	dot := p.Form == Dot
	switch {
	case !slices.Contains([]Packing{InPlace, Packed, Fused}, p.PackX) || p.PackY != InPlace && p.PackY != Packed:
		return errors.New("the packing is unknown")
	case p.PackX != Packed && v.XAlongK != dot, dot && p.PackX == Fused:
		return errors.New("x does not lie as the form reads it, so it must be packed")
	case p.PackY != Packed && (v.Narrow || dot && !v.YAlongK):
		return errors.New("y does not lie as the form reads it, so it must be packed")
	}
	return nil
}

func (p Plan) checkBlocks(v View) error {
	switch {
	case min(p.DepthU, p.BlockRows, p.BlockCols) < 1 || max(p.DepthU, p.BlockRows, p.BlockCols) > 1<<24:
		return errors.New("a block is empty or huge")
	case p.BlockRows%p.TileRows(v) != 0 || p.BlockCols%p.ThreadTile[1] != 0:
		return errors.New("blocks must hold whole tiles")
	case p.Form == Dot && min(p.DepthU, v.Depth) < p.Lanes(v):
		return errors.New("a dot product must be at least one vector deep")
	case p.LoopOrder != ColsOuter && p.LoopOrder != RowsOuter:
		return errors.New("the loop order is unknown")
	}
	return nil
}

func (p Plan) checkTasks(v View) error {
	switch {
	case p.Threads < 1 || p.Threads > shim.MaxThreads:
		return errors.New("the number of threads is out of range")
	case p.Tasks == [3]int{}:
		return nil
	case slices.Min(p.Tasks[:]) < 1 || slices.Max(p.Tasks[:]) > 1<<16 || p.Tasks[0]*p.Tasks[1]*p.Tasks[2] > 1<<16:
		return errors.New("the number of tasks is out of range")
	case p.Tasks[0] > intmath.CeilDiv(v.Rows, p.TileRows(v)) || p.Tasks[1] > intmath.CeilDiv(v.Cols, p.ThreadTile[1]):
		return errors.New("there are more tasks than tiles")
	case p.Tasks[2] > 1 && v.Depth < minPart*p.Tasks[2]:
		return errors.New("k is too short to split")
	}
	return nil
}

// workspace is about the bytes that the driver asks for.
func (p Plan) workspace(v View) float64 {
	rows, cols, depth := float64(min(p.BlockRows, v.Rows)), float64(min(p.BlockCols, v.Cols)), float64(min(p.DepthU, v.Depth)+32)
	each, shared := float64(p.TileRows(v))*depth, 0.0
	if p.PackX != InPlace {
		each += rows * depth
	}
	if p.PackY != InPlace {
		each += cols * depth
	}
	if p.Tasks[2] > 1 {
		shared = float64(p.Tasks[2]) * float64(v.Rows+32) * float64(v.Cols)
	} else if p.Swap || v.Narrow {
		each += float64(min(stagedRows, v.Rows)+32) * cols
	}
	return (each*float64(p.Threads) + shared) * float64(v.Real)
}

// Unsupported says why there are no kernels for a kind, or gives "".
func Unsupported(k gemm.Kind) string {
	wide := k.AType == gemm.F32 || k.AType == gemm.F64
	narrow := k.AType == gemm.F16 || k.AType == gemm.BF16
	fits := func(t gemm.DType) bool { return t == k.AType || narrow && t == gemm.F32 }
	switch {
	case !wide && !narrow:
		return fmt.Sprintf("the CPU back end has no %s kernels; it tunes f32, f64, f16 and bf16", k.AType)
	case k.BType != k.AType || !fits(k.CType) || !fits(k.ComputeType):
		return fmt.Sprintf("the CPU back end has no kernels for %s and %s to %s, computed in %s", k.AType, k.BType, k.CType, k.ComputeType)
	}
	return ""
}
