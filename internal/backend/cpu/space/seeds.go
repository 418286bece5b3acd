package space

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/search"
)

// Tiles are those that seeds are chosen among; the default space lists them too.
var seedTiles = [][2]int{
	{2, 6}, {3, 4}, {4, 3}, {2, 5}, {2, 4}, {3, 3}, {5, 2}, {6, 2}, {1, 8}, {1, 12}, {8, 1},
	{4, 6}, {3, 8}, {2, 12}, {2, 8}, {4, 4}, {5, 5}, {6, 4}, {8, 3}, {12, 2},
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
	var first, second, third []search.Candidate
	for i, starts := range families {
		if i > 0 && starts[0].cost > 1.6*families[0][0].cost {
			break
		}
		blockings := g.blockings(starts[0])
		first = append(first, blockings[0])
		second = append(second, blockings[1:]...)
		for _, other := range starts[1:min(len(starts), 3)] {
			if i == 0 && other.plan.Form == kernel.Baked {
				third = append(third, other.candidate)
			}
		}
	}
	return slices.Concat(first, second, third)
}

// starts lists a family's tiles, cheapest first.
func (g Guide) starts(form kernel.Form, swap bool) []start {
	v := kernel.ViewOf(g.Problem, swap)
	split := "grid"
	if g.Problem.Flops()/float64(g.Problem.Batch)*float64(v.Real) < 400e3 {
		split = "none"
	}
	var starts []start
	for bits := g.ISA.VectorBits; bits >= 128; bits /= 2 {
		for _, tile := range seedTiles {
			c := search.Candidate{
				"Form": string(form), "Swap": strconv.FormatBool(swap), "VectorBits": strconv.Itoa(bits), "ThreadTile": tileText(tile),
				"DepthU": "256", "BlockRows": "96", "BlockCols": "1536", "PackX": "packed", "PackY": "packed", "LoopOrder": "cols",
				"Split": split, "ThreadDivisor": "1", "TasksPerThread": "1", "PrefetchX": "0", "PrefetchY": "0",
			}
			p, err := g.Fit(c)
			if err == nil && !slices.ContainsFunc(starts, func(s start) bool { return s.plan == p }) {
				starts = append(starts, start{c, p, g.cycles(p)})
			}
		}
	}
	// A tile further down the list has to be cheaper by more than the model's own error.
	for i := range starts {
		starts[i].cost *= 1 + 0.002*float64(min(i, 10))
	}
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(a.cost, b.cost) })
	return starts
}

// blockings lists ways to run a start, the likeliest first.
func (g Guide) blockings(s start) []search.Candidate {
	v := kernel.ViewOf(g.Problem, s.plan.Swap)
	with := func(changes search.Candidate) search.Candidate {
		c := maps.Clone(s.candidate)
		maps.Copy(c, changes)
		return c
	}
	itoa := strconv.Itoa
	height := s.plan.TileRows(v)
	switch s.plan.Form {
	case kernel.Baked:
		return []search.Candidate{s.candidate}
	case kernel.Dot:
		dot := search.Candidate{"PackX": "none", "PackY": "none", "LoopOrder": "rows", "DepthU": "4096", "BlockRows": "16", "BlockCols": "48"}
		plain := with(dot)
		dot["PrefetchX"], dot["PackY"] = "-8", "packed"
		return []search.Candidate{with(dot), plain}
	}
	// The classic: a block of x in the second-level cache, and a panel of y in the first.
	depth := 256 * 4 / v.Real
	classic := with(search.Candidate{"PackX": "fused", "DepthU": itoa(depth * 3 / 2), "BlockRows": itoa(g.L2 / 2 / (depth * 3 / 2 * v.Real)), "PrefetchX": "1"})
	// All of x stays packed, deep, while y is read once where it lies.
	deep := min(16384, max(depth, g.L2/2/v.Real/kernel.RoundUp(v.Rows/s.plan.Tasks[0]+1, height)))
	resident := with(search.Candidate{"PackY": "none", "DepthU": itoa(deep), "BlockRows": itoa(g.L2 / 2 / v.Real / min(deep, v.Depth))})
	// One panel of x at a time meets all of y.
	panel := with(search.Candidate{
		"PackX": "fused", "LoopOrder": "rows", "DepthU": itoa(2 * depth), "BlockRows": "16", "PrefetchX": "1",
		"BlockCols": itoa(g.L2 / v.Real / min(2*depth, v.Depth)),
	})
	if v.YAlongK {
		panel["PackY"] = "none"
	}
	// x is read in place, a few of its lines at a time, while C stays in the cache.
	stream := with(search.Candidate{"PackX": "none", "PackY": "none", "LoopOrder": "rows", "DepthU": "16", "PrefetchX": "2"})
	// Nothing is packed or blocked: the operands are in the cache already.
	bare := with(search.Candidate{"PackX": "none", "PackY": "none", "DepthU": "1024", "BlockRows": "4096"})
	switch {
	case (v.Rows+v.Cols)*v.Depth*v.Real <= g.L2/2:
		return []search.Candidate{bare, panel, resident}
	case v.Cols <= 4*s.plan.ThreadTile[1] && !v.XAlongK:
		stream2 := maps.Clone(stream)
		stream2["DepthU"], stream2["Split"] = "32", "k"
		return []search.Candidate{stream, stream2, panel}
	case v.Rows <= 256:
		ahead := maps.Clone(resident)
		ahead["PrefetchY"] = "-8"
		return []search.Candidate{resident, ahead, panel}
	}
	return []search.Candidate{classic, panel, resident}
}
