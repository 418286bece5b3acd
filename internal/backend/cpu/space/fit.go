package space

import (
	"math"
	"strconv"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Machine is what plans are fitted to.
type Machine struct {
	ISA     kernel.ISA
	Threads int
	// L2 is the bytes of second-level cache that one core has.
	L2 int
}

// Guide is a search.Guide for one problem.
type Guide struct {
	Machine
	Problem gemm.Problem
}

// Assess implements search.Guide.
func (g Guide) Assess(c search.Candidate) (search.Assessment, bool) {
	p, err := g.Fit(c)
	// The dot form is symmetrical, so only one orientation is tried: that with the larger operand as x.
	mirrored := p.Form == kernel.Dot && p.Swap != (g.Problem.N > g.Problem.M)
	if err != nil || mirrored || !g.fitsCaches(p) {
		return search.Assessment{}, false
	}
	family := string(p.Form) + strconv.FormatBool(p.Swap) + string(p.LoopOrder)
	return search.Assessment{ID: p.String(), Family: family, Cost: g.cycles(p)}, true
}

// Fit makes a plan of a candidate. Whatever has no effect on this problem is put to one value, so that
// candidates that would run alike give one plan, and is tried once.
func (g Guide) Fit(c search.Candidate) (kernel.Plan, error) {
	number := func(name string) int {
		n, _ := strconv.Atoi(c[name]) // Parse has seen it.
		return n
	}
	p := kernel.Plan{Form: kernel.Form(c["Form"]), Swap: c["Swap"] == "true", VectorBits: min(max(128, number("VectorBits")), g.ISA.VectorBits), Threads: 1}
	v := kernel.ViewOf(g.Problem, p.Swap)
	tile, _ := parseTile(c["ThreadTile"])
	p.ThreadTile = [2]int{max(1, min(tile[0], intmath.CeilDiv(v.Rows, p.RowUnit(v)))), max(1, min(tile[1], v.Cols))}
	if p.Form == kernel.Baked {
		return p, p.Check(g.Problem, g.ISA)
	}
	g.divide(&p, v, c["Split"], max(1, number("ThreadDivisor")), max(1, number("TasksPerThread")))

	height, width := p.TileRows(v), p.ThreadTile[1]
	rows, cols := intmath.CeilDiv(intmath.CeilDiv(v.Rows, height), p.Tasks[0]), intmath.CeilDiv(intmath.CeilDiv(v.Cols, width), p.Tasks[1])
	p.BlockRows = even(rows, intmath.CeilDiv(number("BlockRows"), height)) * height
	p.BlockCols = even(cols, intmath.CeilDiv(number("BlockCols"), width)) * width
	unit := 4
	if p.Form == kernel.Dot || number("DepthU") >= 64 {
		unit = max(16, p.Lanes(v))
	}
	p.DepthU = even(intmath.CeilDiv(intmath.CeilDiv(v.Depth, p.Tasks[2]), unit), intmath.CeilDiv(number("DepthU"), unit)) * unit

	p.PackX, p.PackY, p.LoopOrder = kernel.Packing(c["PackX"]), kernel.Packing(c["PackY"]), kernel.Order(c["LoopOrder"])
	dot := p.Form == kernel.Dot
	switch {
	case v.XAlongK != dot:
		p.PackX = kernel.Packed
	case p.PackX == kernel.Fused && (dot || v.Cols <= width):
		p.PackX = kernel.InPlace
	}
	if v.Narrow || dot && !v.YAlongK {
		p.PackY = kernel.Packed
	}
	if p.BlockRows == height || p.BlockCols == width {
		p.LoopOrder = kernel.RowsOuter
	}
	// Packed x is near the core already, so it is fetched only a few steps ahead, if at all.
	if p.PrefetchX = number("PrefetchX"); p.PackX == kernel.Packed && (p.PrefetchX > 0 || dot) {
		p.PrefetchX = 0
	}
	if p.PackX != kernel.Packed && p.LoopOrder == kernel.RowsOuter {
		// Panels are taken one at a time, so the block only bounds the workspace.
		p.BlockRows = min(rows, max(1, kernel.MaxWorkspace/4/(height*p.DepthU*v.Real))) * height
	}
	p.PrefetchY = number("PrefetchY")
	return p, p.Check(g.Problem, g.ISA)
}

// even is the size of the pieces when total is cut into as few equal ones as keep near the wanted size.
func even(total, wanted int) int {
	wanted = max(1, wanted)
	return intmath.CeilDiv(total, intmath.CeilDiv(total, wanted+wanted/8))
}

func (g Guide) divide(p *kernel.Plan, v kernel.View, split string, divisor, tasksEach int) {
	threads := min(g.Threads, max(2, g.Threads/divisor))
	if split == "none" || threads == 1 {
		p.Tasks = [3]int{1, 1, 1}
		return
	}
	rows, cols, tasks := intmath.CeilDiv(v.Rows, p.TileRows(v)), intmath.CeilDiv(v.Cols, p.ThreadTile[1]), threads*tasksEach
	switch split {
	case "rows":
		p.Tasks = [3]int{min(tasks, rows), 1, 1}
	case "cols":
		p.Tasks = [3]int{1, min(tasks, cols), 1}
	case "k":
		p.Tasks = [3]int{1, 1, max(1, min(tasks, v.Depth/32))}
	default:
		// The squarest parts, since each packs its own share of both operands.
		edge := math.Inf(1)
		for down := 1; down <= tasks; down++ {
			t := [3]int{min(down, rows), min(tasks/down, cols), 1}
			if e := float64(v.Rows)/float64(t[0]) + float64(v.Cols)/float64(t[1]); tasks%down == 0 && e < edge {
				edge, p.Tasks = e, t
			}
		}
	}
	p.Threads = min(threads, p.Tasks[0]*p.Tasks[1]*p.Tasks[2])
}

// fitsCaches drops plans that pack more than could stay near the core until it is used.
func (g Guide) fitsCaches(p kernel.Plan) bool {
	v := kernel.ViewOf(g.Problem, p.Swap)
	packed := 0
	switch {
	case p.PackX == kernel.Fused && p.LoopOrder == kernel.RowsOuter:
		packed = p.TileRows(v)
	case p.PackX != kernel.InPlace:
		packed = p.BlockRows
	}
	return packed*min(p.DepthU, v.Depth)*v.Real <= 2*g.L2
}
