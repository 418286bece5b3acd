package kernel

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Machine is what plans are fitted to.
type Machine struct {
	ISA     ISA
	Threads int
	// L2 is the bytes of second-level cache that one core has.
	L2 int
}

// Guide is a search.Guide for one problem.
type Guide struct {
	Machine
	Problem gemm.Problem
}

// Fit makes a plan of a candidate.
func (g Guide) Fit(c search.Candidate) (Plan, error) {
	p := Plan{Form: Form(c["Form"]), Swap: c["Swap"] == "true", Threads: 1}
	f, err := p.familyFor(g.Problem)
	if err != nil {
		return p, err
	}
	v, tile := ViewOf(g.Problem, p.Swap), parseTile(c["ThreadTile"])
	p.VectorBits = min(max(128, number(c, "VectorBits")), g.ISA.VectorBits)
	p.ThreadTile[0] = max(1, min(tile[0], intmath.CeilDiv(v.Rows, p.rowUnit(v))))
	p.ThreadTile[1] = max(1, min(tile[1], v.Cols))
	p = f.fit(g, p, v, c)
	return p, f.check(p, g.Problem, g.ISA)
}

func number(c search.Candidate, name string) int {
	n, _ := strconv.Atoi(c[name]) // Parse has checked it.
	return n
}

// Assess implements search.Guide.
func (g Guide) Assess(c search.Candidate) (search.Assessment, bool) {
	p, err := g.Fit(c)
	if err != nil {
		return search.Assessment{}, false
	}
	f, v := p.Form.find(), ViewOf(g.Problem, p.Swap)
	// Vectors along k treat both operands alike, so only one orientation is tried: that with the larger operand as x.
	mirrored := f.alongK() && p.Swap != (g.Problem.N > g.Problem.M && !v.Complex)
	// Packed x must stay near the core until it is used.
	if mirrored || p.packedRows(v)*min(p.DepthU, v.Depth)*v.SumBytes > 2*g.L2 {
		return search.Assessment{}, false
	}
	group := string(p.Form) + strconv.FormatBool(p.Swap) + string(p.LoopOrder) + strconv.FormatBool(p.Threads > 1)
	return search.Assessment{ID: p.String(), Family: group, Cost: f.cycles(g, p, v)}, true
}

// start is a candidate with one of a family's better tiles.
type start struct {
	candidate search.Candidate
	plan      Plan
	cost      float64
}

const (
	// briefCycles is a share of work so short that starting a thread and moving the operands to its core may take as long.
	briefCycles = 30000
	// Up to cachedCycles, threads may still lose where the caller rewrites the operands. No single step leads from them to
	// fewer, which the model finds far slower.
	cachedCycles = 2000000
)

// Seeds implements search.Guide. The model picks the families, orientations and tiles; each then gets the few ways of
// blocking that differ too much for single steps to lead from one to another.
func (g Guide) Seeds() []search.Candidate {
	if Refuse(g.Problem) != "" {
		return nil
	}
	var groups [][]start
	for _, f := range families {
		for _, swap := range []bool{false, true} {
			if starts := f.starts(g, swap); len(starts) > 0 {
				groups = append(groups, starts)
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b []start) int { return cmp.Compare(a[0].cost, b[0].cost) })
	var first, later []search.Candidate
	for i, starts := range groups {
		best := starts[0]
		behind := best.cost / groups[0][0].cost
		if behind > 1.6 {
			break
		}
		f := best.plan.Form.find()
		seeds := f.seeds(g, best)
		first = append(first, seeds[0])
		if i == 0 || i == 1 && behind < 1.25 {
			later = append(later, seeds[1:]...)
		}
		if i == 0 && best.plan.Threads > 1 {
			fewerThreads := []search.Candidate{with(seeds[0], search.Candidate{"Split": "none"}), with(seeds[0], search.Candidate{"ThreadDivisor": "4"})}
			if best.cost < briefCycles {
				first = append(first, fewerThreads...)
			} else if best.cost < cachedCycles {
				later = append(later, fewerThreads...)
			}
		}
		if i == 0 && len(starts) > 1 {
			later = append(later, f.seeds(g, starts[1])[0])
		}
		// Sizes are fixed only for tiny problems. Another vector width may waste less on their edges and cache lines.
		other := slices.IndexFunc(starts, func(s start) bool { return s.plan.VectorBits != best.plan.VectorBits })
		if other > 0 && f.fixesSizes() {
			later = append(later, starts[other].candidate)
		}
	}
	return append(first, later...)
}

// seedTiles are those that seeds are chosen among, the likelier first. The default space lists them too.
var seedTiles = [][2]int{
	{4, 6}, {3, 8}, {2, 12}, {6, 4}, {5, 5}, {8, 3}, {2, 8}, {4, 4}, {12, 2}, {3, 9}, {2, 14},
	{3, 4}, {2, 6}, {4, 3}, {2, 5}, {2, 4}, {3, 3}, {5, 2}, {6, 2}, {1, 8}, {1, 13}, {8, 1},
}

// vectorStarts ranks seedTiles at each vector width.
func (g Guide) vectorStarts(form Form, swap bool, packY Packing) (starts []start) {
	split := "grid"
	if p := g.Problem; !p.IsRealGEMM() && p.N > 1 && p.K >= 8*max(p.M, p.N) {
		split = "k" // No operand is then packed twice, and a small triangle has no equal parts.
	}
	if g.Problem.Flops()/float64(g.Problem.Batch)*float64(ViewOf(g.Problem, swap).SumBytes) < 400e3 {
		split = "none"
	}
	for bits := g.ISA.VectorBits; bits >= 128; bits /= 2 {
		for _, tile := range seedTiles {
			c := search.Candidate{
				"Form": string(form), "Swap": strconv.FormatBool(swap), "VectorBits": strconv.Itoa(bits), "ThreadTile": tileText(tile),
				"DepthU": "256", "BlockRows": "48", "BlockCols": "1536", "PackX": "none", "PackY": string(packY), "LoopOrder": "cols",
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
