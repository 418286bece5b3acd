package space

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/tuning/search"
)

// seedTiles are those that seeds are chosen among, the likelier first. The default space lists them too.
var seedTiles = [][2]int{
	{4, 6}, {3, 8}, {2, 12}, {6, 4}, {5, 5}, {8, 3}, {2, 8}, {4, 4}, {12, 2}, {3, 9}, {2, 14},
	{3, 4}, {2, 6}, {4, 3}, {2, 5}, {2, 4}, {3, 3}, {5, 2}, {6, 2}, {1, 8}, {1, 13}, {8, 1},
}

// start is a form and an orientation, with one of their better tiles.
type start struct {
	candidate search.Candidate
	plan      kernel.Plan
	cost      float64
}

// Seeds implements search.Guide. The model picks the forms and their tiles; each then gets the few ways of blocking
// that differ too much for single steps to lead from one to another.
func (g Guide) Seeds() []search.Candidate {
	var families [][]start
	for _, form := range []kernel.Form{kernel.Baked, kernel.Outer, kernel.Dot} {
		for _, swap := range []bool{false, true} {
			if starts := g.starts(form, swap); len(starts) > 0 {
				families = append(families, starts)
			}
		}
	}
	slices.SortStableFunc(families, func(a, b []start) int { return cmp.Compare(a[0].cost, b[0].cost) })
	var first, later []search.Candidate
	for i, starts := range families {
		behind := starts[0].cost / families[0][0].cost
		if behind > 1.6 {
			break
		}
		blockings := g.blockings(starts[0])
		first = append(first, blockings[0])
		if i == 0 || i == 1 && behind < 1.25 {
			later = append(later, blockings[1:]...)
		}
		if i == 0 && len(starts) > 1 {
			later = append(later, g.blockings(starts[1])[0])
		}
		// Narrower vectors waste less on a tiny problem's edges, and on operands that straddle cache lines.
		if at := slices.IndexFunc(starts, func(s start) bool { return s.plan.VectorBits != starts[0].plan.VectorBits }); at > 0 && starts[at].plan.Form == kernel.Baked {
			later = append(later, starts[at].candidate)
		}
	}
	return append(first, later...)
}

// starts lists a family's tiles, cheapest first.
func (g Guide) starts(form kernel.Form, swap bool) []start {
	v := kernel.ViewOf(g.Problem, swap)
	split := "grid"
	if g.Problem.Flops()/float64(g.Problem.Batch)*float64(v.Real) < 400e3 {
		split = "none"
	}
	// A y that lies along k, or is used only a few times, is read in place, and its layout then bears on the tile.
	packY := "packed"
	if form == kernel.Outer && (v.YAlongK || v.Rows <= 4*g.ISA.VectorBits/8/v.Real) {
		packY = "none"
	}
	var starts []start
	for bits := g.ISA.VectorBits; bits >= 128; bits /= 2 {
		for _, tile := range seedTiles {
			c := search.Candidate{
				"Form": string(form), "Swap": strconv.FormatBool(swap), "VectorBits": strconv.Itoa(bits), "ThreadTile": tileText(tile),
				"DepthU": "256", "BlockRows": "48", "BlockCols": "1536", "PackX": "none", "PackY": packY, "LoopOrder": "cols",
				"Split": split, "ThreadDivisor": "1", "TasksPerThread": "1", "PrefetchX": "0", "PrefetchY": "0",
			}
			a, ok := g.Assess(c)
			p, _ := g.Fit(c)
			if ok && !slices.ContainsFunc(starts, func(s start) bool { return s.plan == p }) {
				// A tile further down the list has to be cheaper by more than rounding.
				starts = append(starts, start{c, p, a.Cost * (1 + 0.002*float64(min(len(starts), 10)))})
			}
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(a.cost, b.cost) })
	return starts
}

func with(c, changes search.Candidate) search.Candidate {
	c = maps.Clone(c)
	maps.Copy(c, changes)
	return c
}

// blockings lists ways to run a start, the likeliest first.
func (g Guide) blockings(s start) []search.Candidate {
	type set = search.Candidate
	v, itoa := kernel.ViewOf(g.Problem, s.plan.Swap), strconv.Itoa
	switch s.plan.Form {
	case kernel.Baked:
		return []set{s.candidate}
	case kernel.Dot:
		dot := with(s.candidate, set{"LoopOrder": "rows", "DepthU": "4096", "BlockRows": "16", "BlockCols": "48"})
		return []set{dot, with(dot, set{"PrefetchX": "-8"}), with(dot, set{"PackY": "none"})}
	}
	// Reals that half of the second-level cache holds.
	room := g.L2 / 2 / v.Real
	// Along k, y reads as well in place as packed; across k it takes a page for each step.
	packY := map[bool]string{true: "none", false: "packed"}[v.YAlongK]
	// The classic: a block of x in the second-level cache, and a panel of y in the first.
	classic := with(s.candidate, set{"PackX": "packed", "PackY": packY, "DepthU": "384", "BlockRows": itoa(room / min(384, v.Depth)), "BlockCols": "4096"})
	if s.plan.VectorBits == 512 {
		classic["PrefetchX"] = "-4" // A step takes several cache lines, which is more than the hardware fetches ahead.
		if v.Real == 4 && v.Depth <= 864 && v.YAlongK {
			// All of k at once, so that C is passed over once.
			classic["DepthU"], classic["BlockRows"] = "768", itoa(room/v.Depth)
		}
	}
	// All of x stays packed, deep, while y is read once where it lies.
	deep := min(16384, max(256, room/intmath.RoundUp(intmath.CeilDiv(v.Rows, s.plan.Tasks[0]), s.plan.TileRows(v))))
	resident := with(classic, set{"DepthU": itoa(deep), "BlockRows": itoa(room / min(deep, v.Depth))})
	// One panel of x at a time meets all of y.
	panel := with(classic, set{"PackX": "fused", "LoopOrder": "rows", "BlockRows": "16", "PrefetchX": "1"})
	// With few columns to meet, reading x is most of the time, and that is quickest from few lines.
	shallow := with(panel, set{"DepthU": "64", "Split": "k"})
	// x is read in place, a few of its lines at a time, while C stays in the cache.
	stream := with(panel, set{"PackX": "none", "DepthU": "16", "PrefetchX": "2"})
	// Nothing is packed or blocked: the operands are in the cache already.
	bare := with(s.candidate, set{"PackY": "none", "DepthU": "1024", "BlockRows": "4096"})
	deepSplit := set{"Split": "k"}
	switch streams := v.Cols <= 32 && !v.XAlongK; {
	case (v.Rows+v.Cols)*v.Depth <= room:
		fused := with(panel, set{"PackY": "none", "PrefetchX": "0"})
		if v.Cols > 8*s.plan.ThreadTile[1] {
			// x is read so often that an aligned copy pays.
			return []set{with(fused, set{"PackY": s.candidate["PackY"], "PrefetchX": classic["PrefetchX"]}), classic, bare}
		}
		return []set{bare, fused, classic}
	case streams && v.Cols <= s.plan.ThreadTile[1]:
		low := with(stream, set{"ThreadTile": "[4, 6]", "DepthU": "8", "Split": "k"})
		return []set{stream, low, with(stream, set{"DepthU": "32", "Split": "k"}), with(stream, set{"DepthU": "8", "PrefetchX": "0"})}
	case streams:
		return []set{panel, shallow, with(stream, set{"DepthU": "32", "Split": "k"})}
	case v.Rows <= 256 && v.YAlongK:
		return []set{resident, with(resident, set{"PrefetchY": "-8"}), with(resident, deepSplit)}
	case v.Rows <= 256:
		// y is read once, a few of its lines at a time.
		passing := with(resident, set{"PackY": "none", "DepthU": "32", "PrefetchX": "0", "PrefetchY": "2", "Split": "k"})
		return []set{passing, with(classic, set{"DepthU": "128"}), panel}
	}
	return []set{classic, panel, with(classic, deepSplit)}
}
