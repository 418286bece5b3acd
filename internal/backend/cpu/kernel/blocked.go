package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// blocked is what the families that run on driver.c share. The driver packs, blocks and threads; a family adds the
// micro-kernel, which is only the inner tile.
type blocked struct {
	vectorsAlongK bool
	// inPairs says that the micro-kernel takes bf16 as it is, two steps of k at a time.
	inPairs bool
}

const (
	// maxWorkspace bounds the memory that a plan takes beside the operands, for each thread.
	maxWorkspace = 32 << 20
	// minTaskDepth is the least share of k that a thread gets.
	minTaskDepth = 32
)

func (f blocked) alongK() bool     { return f.vectorsAlongK }
func (f blocked) takesPairs() bool { return f.inPairs }
func (blocked) fixesSizes() bool   { return false }
func (f blocked) mustPackX(v View) bool {
	return f.inPairs || v.Complex || v.XAlongK != f.vectorsAlongK
}
func (f blocked) mustPackY(v View) bool {
	if f.inPairs {
		return !v.YAlongK
	}
	return v.Narrow || v.gathersY || f.vectorsAlongK && !v.YAlongK
}

func (blocked) parameters() []native.Parameter {
	return []native.Parameter{
		native.Numbers("DepthU", 2.5, 256, 1, 1<<20),
		native.Numbers("BlockRows", 1, 192, 1, 1<<20),
		native.Numbers("BlockCols", 0.7, 4096, 1, 1<<20),
		native.Words("PackX", 2, "packed", "fused", "none"),
		native.Words("PackY", 2, "packed", "none"),
		native.Words("LoopOrder", 2, "cols", "rows"),
		native.Words("Split", 2, "rows", "cols", "k", "grid", "none"),
		native.Numbers("ThreadDivisor", 1, 1, 1, 512),
		native.Numbers("TasksPerThread", 0.7, 1, 1, 64),
		native.Numbers("PrefetchX", 1.5, 0, -1024, 64),
		native.Numbers("PrefetchY", 1, 0, -1024, 64),
	}
}

func (blocked) describe(p Plan) string {
	s := fmt.Sprintf(" blocks %dx%dx%d x=%s y=%s order=%s", p.BlockRows, p.BlockCols, p.DepthU, p.PackX, p.PackY, p.LoopOrder)
	if p.PrefetchX != 0 || p.PrefetchY != 0 {
		s += fmt.Sprintf(" prefetch %d,%d", p.PrefetchX, p.PrefetchY)
	}
	if p.Threads > 1 {
		s += fmt.Sprintf(" tasks %dx%dx%d on %d threads", p.Tasks[0], p.Tasks[1], p.Tasks[2], p.Threads)
	}
	return s
}

func (f blocked) fit(g Guide, p Plan, v View, c search.Candidate) Plan {
	threads := min(g.Threads, max(2, g.Threads/max(1, number(c, "ThreadDivisor"))))
	p.Tasks = [3]int{1, 1, 1}
	if threads > 1 {
		p.Tasks = p.divide(v, c["Split"], threads*max(1, number(c, "TasksPerThread")))
	}
	p.Threads = min(threads, p.Tasks[0]*p.Tasks[1]*p.Tasks[2])

	height, width, step := p.TileRows(v), p.ThreadTile[1], 4
	if f.inPairs {
		step = pairStep
	} else if f.vectorsAlongK || number(c, "DepthU") >= 64 {
		step = max(16, p.lanes(v))
	}
	p.BlockRows = evenBlock(v.Rows, p.Tasks[0], height, number(c, "BlockRows"))
	p.BlockCols = evenBlock(v.Cols, p.Tasks[1], width, number(c, "BlockCols"))
	p.DepthU = evenBlock(v.Depth, p.Tasks[2], step, number(c, "DepthU"))

	p.PackX, p.PackY = Packing(c["PackX"]), Packing(c["PackY"])
	if f.mustPackX(v) {
		p.PackX = Packed
	} else if p.PackX == Fused && (f.vectorsAlongK || v.Cols <= width) {
		p.PackX = InPlace
	}
	if f.mustPackY(v) {
		p.PackY = Packed
	}
	p.LoopOrder = Order(c["LoopOrder"])
	if p.BlockRows == height || p.BlockCols == width {
		p.LoopOrder = RowsOuter
	}
	p.PrefetchX, p.PrefetchY = number(c, "PrefetchX"), number(c, "PrefetchY")
	// Packed x is near the core already, so it is fetched only a few steps ahead, if at all.
	if p.PackX == Packed && (p.PrefetchX > 0 || f.vectorsAlongK) {
		p.PrefetchX = 0
	}
	if p.PackX != Packed && p.LoopOrder == RowsOuter {
		// Panels are taken one at a time, so the block only bounds the workspace.
		panels := max(1, maxWorkspace/4/(height*p.DepthU*v.SumBytes))
		p.BlockRows = min(panels, intmath.CeilDiv(v.Rows, height*p.Tasks[0])) * height
	}
	return p
}

// evenBlock cuts one task's share of a total into equal blocks of whole units, near the wanted size.
func evenBlock(total, tasks, unit, wanted int) int {
	share := intmath.CeilDiv(total, unit*tasks)
	units := max(1, intmath.CeilDiv(wanted, unit))
	return intmath.CeilDiv(share, intmath.CeilDiv(share, units+units/8)) * unit
}

// divide cuts the product into at most so many tasks.
func (p Plan) divide(v View, split string, tasks int) (parts [3]int) {
	down, across := p.tileGrid(v)
	if v.Triangle && split == "grid" {
		split = "cols" // Only strips can hold equal parts of a triangle.
	}
	switch split {
	case "none":
		return [3]int{1, 1, 1}
	case "rows":
		return [3]int{min(tasks, down), 1, 1}
	case "cols":
		return [3]int{1, min(tasks, across), 1}
	case "k":
		return [3]int{1, 1, max(1, min(tasks, v.Depth/minTaskDepth))}
	}
	// The squarest parts, since each packs its own share of both operands.
	shortest := math.Inf(1)
	for rows := 1; rows <= tasks; rows++ {
		t := [3]int{min(rows, down), min(tasks/rows, across), 1}
		edge := float64(v.Rows)/float64(t[0]) + float64(v.Cols)/float64(t[1])
		if tasks%rows == 0 && edge < shortest {
			parts, shortest = t, edge
		}
	}
	return parts
}

// packedRows is how much of x is packed before any of it is used again.
func (p Plan) packedRows(v View) int {
	switch {
	case p.PackX == InPlace:
		return 0
	case p.PackX == Fused && p.LoopOrder == RowsOuter:
		return p.TileRows(v)
	}
	return p.BlockRows
}

func (f blocked) check(p Plan, problem gemm.Problem, isa ISA) error {
	if err := p.checkRegisters(isa); err != nil {
		return err
	}
	return f.checkDriver(p, problem)
}

func (f blocked) checkDriver(p Plan, problem gemm.Problem) error {
	v := ViewOf(problem, p.Swap)
	if p.Swap && (v.Complex || v.Triangle) {
		return errors.New("only a real GEMM or a gemv can be swapped")
	}
	if err := cmp.Or(f.checkPacking(p, v), p.checkBlocks(v), p.checkTasks(v)); err != nil {
		return err
	}
	if p.workspace(v) > float64(maxWorkspace*p.Threads) {
		return errors.New("it needs too much workspace")
	}
	return nil
}

func (f blocked) checkPacking(p Plan, v View) error {
	switch {
	case !slices.Contains(packings, p.PackX) || p.PackY != InPlace && p.PackY != Packed:
		return errors.New("the packing is unknown")
	case p.PackX != Packed && f.mustPackX(v), f.vectorsAlongK && p.PackX == Fused:
		return errors.New("x does not lie as the form reads it, so it must be packed")
	case p.PackY != Packed && f.mustPackY(v):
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
	case v.Complex && (p.TileRows(v)%2 != 0 || p.DepthU%2 != 0):
		return errors.New("tiles and blocks must hold whole complex elements")
	case p.Form.find().alongK() && min(p.DepthU, v.Depth) < p.lanes(v):
		return errors.New("a dot product must be at least one vector deep")
	case p.LoopOrder != ColsOuter && p.LoopOrder != RowsOuter:
		return errors.New("the loop order is unknown")
	}
	return nil
}

func (p Plan) checkTasks(v View) error {
	down, across := p.tileGrid(v)
	switch {
	case p.Threads < 1 || p.Threads > shim.MaxThreads:
		return errors.New("the number of threads is out of range")
	case p.Tasks == [3]int{}:
		return nil
	case slices.Min(p.Tasks[:]) < 1 || slices.Max(p.Tasks[:]) > 1<<16 || p.Tasks[0]*p.Tasks[1]*p.Tasks[2] > 1<<16:
		return errors.New("the number of tasks is out of range")
	case p.Tasks[0] > down || p.Tasks[1] > across:
		return errors.New("there are more tasks than tiles")
	case p.Tasks[2] > 1 && v.Depth < minTaskDepth*p.Tasks[2]:
		return errors.New("k is too short to split")
	}
	return nil
}

// workspace is about the bytes that the driver asks for.
func (p Plan) workspace(v View) float64 {
	const stagedRows = 1024 // STAGED_ROWS of the driver
	rows, cols := float64(min(p.BlockRows, v.Rows)), float64(min(p.BlockCols, v.Cols))
	depth := float64(min(p.DepthU, v.Depth) + 32)
	each, shared := float64(p.TileRows(v))*depth, 0.0
	if p.PackX != InPlace {
		each += rows * depth
	}
	if p.PackY != InPlace {
		each += cols * depth
	} else if p.Form.find().takesPairs() {
		each += cols * depth / 2 // An odd k has y packed.
	}
	if p.Tasks[2] > 1 {
		shared = float64(p.Tasks[2]) * float64(v.Rows+32) * float64(v.Cols)
	} else if p.Swap || v.Narrow || v.Triangle {
		each += float64(min(stagedRows, v.Rows)+32) * cols
	}
	return (each*float64(p.Threads) + shared) * float64(v.SumBytes)
}
