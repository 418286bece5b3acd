package kernel

import (
	"fmt"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Packing says whether an operand is copied before it is used.
type Packing string

// The packings. Only x can be Fused: the first tile that reads it leaves a packed copy for the rest.
const (
	InPlace Packing = "none"
	Packed  Packing = "packed"
	Fused   Packing = "fused"
)

// packings is in the order of GT_PACK_NO and the rest.
var packings = []Packing{InPlace, Packed, Fused}

// Order names the operand whose panel stays in the first-level cache while the other passes by.
type Order string

// The loop orders.
const (
	ColsOuter Order = "cols"
	RowsOuter Order = "rows"
)

// Plan is one solution for one problem. Rows run along x, the operand in vectors, and columns along y.
// Logic files hold plans under these keys.
type Plan struct {
	Form       Form `yaml:"Form"`
	Swap       bool `yaml:"Swap"`
	VectorBits int  `yaml:"VectorBits"`
	// ThreadTile is vectors (rows, where vectors run along k) by columns.
	ThreadTile [2]int  `yaml:"ThreadTile,flow"`
	DepthU     int     `yaml:"DepthU"`
	BlockRows  int     `yaml:"BlockRows"`
	BlockCols  int     `yaml:"BlockCols"`
	PackX      Packing `yaml:"PackX"`
	PackY      Packing `yaml:"PackY"`
	LoopOrder  Order   `yaml:"LoopOrder"`
	Threads    int     `yaml:"Threads"`
	// Tasks are the parts that rows, columns and k are cut into. Zeros leave that to each call.
	Tasks     [3]int `yaml:"Tasks,flow"`
	PrefetchX int    `yaml:"PrefetchX"`
	PrefetchY int    `yaml:"PrefetchY"`
	// BLASThreads are those that the program allows this problem, where they are not the run's. The plan is tuned for them.
	BLASThreads int `yaml:"BLASThreads,omitempty"`
}

// View is a problem as a plan sees it.
type View struct {
	Rows, Cols, Depth int
	// XAlongK and YAlongK say whether an operand is contiguous along k.
	XAlongK, YAlongK bool
	// SumBytes is the bytes in an accumulator; Narrow says that A and B have fewer.
	SumBytes int
	Narrow   bool
	// Complex says that this is the real product of twice the rows and depth, as in complex.h.
	Complex bool
	// Triangle says that only one triangle of the result is wanted.
	Triangle bool
	// gathersY says that a complex B is transposed, and must be packed to lie along k.
	gathersY bool
}

// ViewOf orients a problem.
func ViewOf(p gemm.Problem, swap bool) View {
	v := View{Rows: int(p.M), Cols: int(p.N), Depth: int(p.K), XAlongK: p.TransA != gemm.NoTrans, YAlongK: p.TransB == gemm.NoTrans}
	v.SumBytes = int(p.AType.Info().Accumulator.Info().Real.Size())
	v.Narrow = int(p.AType.Size()) < v.SumBytes
	v.Triangle = p.Routine.Triangular()
	if p.AType.Complex() {
		v.Rows, v.Depth = 2*v.Rows, 2*v.Depth
		v.Complex, v.gathersY, v.YAlongK = true, !v.YAlongK, true
	}
	if swap {
		v.Rows, v.Cols = v.Cols, v.Rows
		v.XAlongK, v.YAlongK = v.YAlongK, v.XAlongK
	}
	return v
}

func (p Plan) lanes(v View) int { return p.VectorBits / 8 / v.SumBytes }

// rowUnit is the rows in one unit of the tile's height.
func (p Plan) rowUnit(v View) int {
	if p.Form.find().alongK() {
		return 1
	}
	return p.lanes(v)
}

// TileRows is the height of the register tile.
func (p Plan) TileRows(v View) int { return p.ThreadTile[0] * p.rowUnit(v) }

// tileGrid is how many tiles cover the result.
func (p Plan) tileGrid(v View) (down, across int) {
	return intmath.CeilDiv(v.Rows, p.TileRows(v)), intmath.CeilDiv(v.Cols, p.ThreadTile[1])
}

// tiles are count tiles of one size. height is their rows in the plan's unit.
type tiles struct{ rows, cols, height, count int }

// tiling lists the sizes of tile that cover the result. Only the last row and column of tiles are smaller.
func (p Plan) tiling(v View) (all []tiles) {
	type run struct{ size, count int }
	cut := func(total, size int) []run { return []run{{size, total / size}, {total % size, 1}} }
	for _, down := range cut(v.Rows, p.TileRows(v)) {
		for _, across := range cut(v.Cols, p.ThreadTile[1]) {
			t := tiles{down.size, across.size, intmath.CeilDiv(down.size, p.rowUnit(v)), down.count * across.count}
			if min(t.rows, t.cols, t.count) > 0 {
				all = append(all, t)
			}
		}
	}
	return all
}

// String gives every parameter that has an effect, so plans that differ read differently.
func (p Plan) String() string {
	s := fmt.Sprintf("%s %dx%d v%d", p.Form, p.ThreadTile[0], p.ThreadTile[1], p.VectorBits)
	if p.Swap {
		s = "swapped " + s
	}
	if f := p.Form.find(); f != nil {
		s += f.describe(p)
	}
	return s
}
