package kernel

import (
	"cmp"
	"strconv"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Outer is the family whose micro-kernel adds outer products: vectors of x times single values of y.
const Outer Form = "outer"

// defaultForm serves any problem.
const defaultForm = Outer

type outer struct{ blocked }

func (outer) name() Form { return Outer }

func (f outer) fit(g Guide, p Plan, v View, c search.Candidate) Plan {
	fitted := f.blocked.fit(g, p, v, c)
	if fitted.runsDirectly(v) {
		c = with(c, directBlocks)
		return f.blocked.fit(g, p, v, with(c, search.Candidate{"Split": "none"}))
	}
	return fitted
}

func (f outer) generate(g Generator, problem gemm.Problem, p Plan) Code {
	v := ViewOf(problem, p.Swap)
	return g.onDriver(f.template(g.ISA), problem.Kind, p, v, append(p.tiling(v), p.directTiles(v)...))
}

func (outer) template(isa ISA) string { return cmp.Or(isa.Assembly, "outer.c") }

// Default is the solution for a problem that nobody tuned: a good tile and the usual blocks, for any size.
func Default(isa ISA, kind gemm.Kind, threads int) Plan {
	p := Plan{
		Form: defaultForm, VectorBits: isa.VectorBits, ThreadTile: [2]int{2, 6}, DepthU: 256, BlockCols: 3072,
		PackX: Packed, PackY: Packed, LoopOrder: ColsOuter, Threads: threads,
	}
	if isa.Registers >= 32 {
		p.ThreadTile[0] = 4
	}
	v := ViewOf(gemm.Problem{Kind: kind}, false)
	p.BlockRows = intmath.RoundUp(768/v.SumBytes, p.TileRows(v))
	return p
}

// GenerateDefault gives the code that runs any problem of a kind by its Default plan.
func (g Generator) GenerateDefault(kind gemm.Kind, threads int) Code {
	p, v := Default(g.ISA, kind, threads), ViewOf(gemm.Problem{Kind: kind}, false)
	var every []tiles
	for height := range p.ThreadTile[0] {
		for cols := range p.ThreadTile[1] {
			every = append(every, tiles{height: height + 1, cols: cols + 1})
		}
	}
	return g.onDriver(outer{}.template(g.ISA), kind, p, v, every)
}

func (f outer) cycles(g Guide, p Plan, v View) (total float64) {
	for _, t := range p.tiling(v) {
		step := t.stepCycles()
		if p.VectorBits == 512 {
			step += 0.08 * float64(t.height) // Each vector is a line from the second-level cache.
		}
		total += outerCycles(p, v, t, step*g.setConflicts(p, v, t), p.depthBlocks(v))
	}
	return f.withDriver(total, p, v)
}

// outerCycles is the time of tiles that go to C so many times. A sliver goes there element by element.
func outerCycles(p Plan, v View, t tiles, step, stores float64) float64 {
	cycles := float64(v.Depth)*step + stores*(t.registers()+10)
	if t.rows < p.lanes(v) {
		cycles += stores * float64(t.rows*t.cols)
	}
	return float64(t.count) * cycles
}

func (outer) starts(g Guide, swap bool) []start {
	// A y that lies along k, or is used only a few times, is read in place, and its layout then bears on the tile.
	if v := ViewOf(g.Problem, swap); v.YAlongK || v.Rows <= 4*g.ISA.VectorBits/8/v.SumBytes {
		return g.vectorStarts(Outer, swap, InPlace)
	}
	return g.vectorStarts(Outer, swap, Packed)
}

func (outer) seeds(g Guide, s start) []search.Candidate {
	type set = search.Candidate
	v, itoa := ViewOf(g.Problem, s.plan.Swap), strconv.Itoa
	halfL2 := g.L2 / 2 / v.SumBytes // in elements
	// The classic: a block of x in the second-level cache, and a panel of y in the first.
	classic := with(s.candidate, set{"PackX": "packed", "PackY": "packed", "DepthU": "384", "BlockRows": itoa(halfL2 / min(384, v.Depth)), "BlockCols": "4096"})
	if v.YAlongK {
		classic["PackY"] = "none" // It reads as well in place. Across k it would take a page for each step.
	}
	if s.plan.VectorBits == 512 {
		classic["PrefetchX"] = "-4" // A step takes several cache lines, which is more than the hardware fetches ahead.
		if v.SumBytes == 4 && v.Depth <= 864 && v.YAlongK {
			// All of k at once, so that C is passed over once.
			classic = with(classic, set{"DepthU": "768", "BlockRows": itoa(halfL2 / v.Depth)})
		}
	}
	// All of x stays packed, deep, while y is read once where it lies.
	deep := min(16384, max(256, halfL2/intmath.RoundUp(intmath.CeilDiv(v.Rows, s.plan.Tasks[0]), s.plan.TileRows(v))))
	resident := with(classic, set{"DepthU": itoa(deep), "BlockRows": itoa(halfL2 / min(deep, v.Depth))})
	// One panel of x at a time meets all of y.
	panel := with(classic, set{"PackX": "fused", "LoopOrder": "rows", "BlockRows": "16", "PrefetchX": "1"})
	// With few columns to meet, reading x is most of the time, and that is quickest from few lines.
	shallow := with(panel, set{"DepthU": "64", "Split": "k"})
	// x is read in place, a few of its lines at a time, while C stays in the cache.
	stream := with(panel, set{"PackX": "none", "DepthU": "16", "PrefetchX": "2"})
	// Nothing is packed or blocked: the operands are in the cache already.
	unblocked := with(s.candidate, set{"PackY": "none", "DepthU": "1024", "BlockRows": "4096"})
	splitK := set{"Split": "k"}
	streams := v.Cols <= 32 && !v.XAlongK
	switch {
	case (v.Rows+v.Cols)*v.Depth <= halfL2:
		fused := with(panel, set{"PackY": "none", "PrefetchX": "0"})
		if v.Cols > 8*s.plan.ThreadTile[1] {
			// x is read so often that an aligned copy pays.
			return []set{with(fused, set{"PackY": s.candidate["PackY"], "PrefetchX": classic["PrefetchX"]}), classic, unblocked}
		}
		return []set{unblocked, fused, classic}
	case streams && v.Cols <= s.plan.ThreadTile[1]:
		low := with(stream, set{"ThreadTile": "[4, 6]", "DepthU": "8", "Split": "k"})
		return []set{stream, low, with(stream, set{"DepthU": "32", "Split": "k"}), with(stream, set{"DepthU": "8", "PrefetchX": "0"})}
	case streams:
		// An x that comes from the last-level cache needs no copy, only a prefetch down its own panel.
		ahead := with(panel, set{"PackX": "none", "DepthU": "4096", "PrefetchX": "-8"})
		return []set{panel, ahead, shallow, with(stream, set{"DepthU": "32", "Split": "k"})}
	case v.Rows <= 256 && v.YAlongK:
		return []set{resident, with(resident, set{"PrefetchY": "-8"}), with(resident, splitK)}
	case v.Rows <= 256:
		// y is read once, a few of its lines at a time.
		passing := with(resident, set{"PackY": "none", "DepthU": "32", "PrefetchX": "0", "PrefetchY": "2", "Split": "k"})
		return []set{passing, with(classic, set{"DepthU": "128"}), panel}
	}
	return []set{classic, panel, with(classic, splitK)}
}
