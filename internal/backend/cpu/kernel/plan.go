package kernel

import (
	"fmt"
	"strings"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Form is the way that a micro-kernel sums.
type Form string

// The forms. Baked is Outer with no driver and with every size a constant.
const (
	Outer Form = "outer"
	Dot   Form = "dot"
	Baked Form = "baked"
)

// Packing says whether an operand is copied before it is used.
type Packing string

// The packings. Only x can be Fused: the first tile that reads it leaves a packed copy for the rest.
const (
	InPlace Packing = "none"
	Packed  Packing = "packed"
	Fused   Packing = "fused"
)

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
	// ThreadTile is vectors (for Dot, rows) by columns.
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
	// Real is the bytes in an accumulator; Narrow says that A and B have fewer.
	Real   int
	Narrow bool
}

// ViewOf orients a problem.
func ViewOf(p gemm.Problem, swap bool) View {
	v := View{
		Rows: int(p.M), Cols: int(p.N), Depth: int(p.K), XAlongK: p.TransA != gemm.NoTrans, YAlongK: p.TransB == gemm.NoTrans,
		Real: max(4, int(p.AType.Size())), Narrow: p.AType.Size() == 2,
	}
	if swap {
		v.Rows, v.Cols, v.XAlongK, v.YAlongK = v.Cols, v.Rows, v.YAlongK, v.XAlongK
	}
	return v
}

// Lanes is the number of accumulators in one of the plan's vectors.
func (p Plan) Lanes(v View) int { return p.VectorBits / 8 / v.Real }

// RowUnit is the number of rows that one step of the tile's height stands for.
func (p Plan) RowUnit(v View) int {
	if p.Form == Dot {
		return 1
	}
	return p.Lanes(v)
}

// TileRows is the height of the register tile.
func (p Plan) TileRows(v View) int { return p.ThreadTile[0] * p.RowUnit(v) }

// String gives every parameter that has an effect, so plans that differ read differently.
func (p Plan) String() string {
	var s strings.Builder
	if p.Swap {
		s.WriteString("swapped ")
	}
	fmt.Fprintf(&s, "%s %dx%d v%d", p.Form, p.ThreadTile[0], p.ThreadTile[1], p.VectorBits)
	if p.Form == Baked {
		return s.String()
	}
	fmt.Fprintf(&s, " blocks %dx%dx%d x=%s y=%s order=%s", p.BlockRows, p.BlockCols, p.DepthU, p.PackX, p.PackY, p.LoopOrder)
	if p.PrefetchX != 0 || p.PrefetchY != 0 {
		fmt.Fprintf(&s, " prefetch %d,%d", p.PrefetchX, p.PrefetchY)
	}
	if p.Threads > 1 {
		fmt.Fprintf(&s, " tasks %dx%dx%d on %d threads", p.Tasks[0], p.Tasks[1], p.Tasks[2], p.Threads)
	}
	return s.String()
}

// Default is the solution for a problem that nobody tuned: a good tile and the usual blocks, for any size.
func Default(isa ISA, kind gemm.Kind, threads int) Plan {
	p := Plan{
		Form: Outer, VectorBits: isa.VectorBits, ThreadTile: [2]int{2, 6}, DepthU: 256, BlockCols: 3072,
		PackX: Packed, PackY: Packed, LoopOrder: ColsOuter, Threads: threads,
	}
	if isa.Registers >= 32 {
		p.ThreadTile[0] = 4
	}
	v := ViewOf(gemm.Problem{Kind: kind}, false)
	p.BlockRows = intmath.RoundUp(768/v.Real, p.TileRows(v))
	return p
}
