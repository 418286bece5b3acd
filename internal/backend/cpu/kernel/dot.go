package kernel

import (
	"slices"
	"strconv"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Dot is the family whose micro-kernel sums dot products.
const Dot Form = "dot"

type dot struct{ blocked }

func (dot) name() Form { return Dot }

func (dot) generate(g Generator, problem gemm.Problem, p Plan) Code {
	v := ViewOf(problem, p.Swap)
	return g.onDriver("dot.c", problem.Kind, p, v, p.tiling(v))
}

func (f dot) cycles(g Guide, p Plan, v View) (total float64) {
	steps := float64(v.Depth) / float64(p.lanes(v))
	for _, t := range p.tiling(v) {
		step := t.stepCycles() * g.setConflicts(p, v, t)
		total += float64(t.count) * (steps*step + p.depthBlocks(v)*(2*t.registers()+30))
	}
	return f.withDriver(total, p, v)
}

func (dot) starts(g Guide, swap bool) []start { return g.vectorStarts(Dot, swap, Packed) }

func (dot) seeds(g Guide, s start) []search.Candidate {
	type set = search.Candidate
	const l1Bytes = 32 << 10
	v := ViewOf(g.Problem, s.plan.Swap)
	// All of k at once, for a y that stays in the first-level cache.
	deep := with(s.candidate, set{"LoopOrder": "rows", "DepthU": "4096", "BlockRows": "16", "BlockCols": "48"})
	seeds := []set{deep, with(deep, set{"PrefetchX": "-8"}), with(deep, set{"PackY": "none"})}
	// Where x streams from memory, the next tile is fetched, and both tiles must fit the first-level cache.
	const streamedTile = 4
	if elementBytes := int(g.Problem.AType.Info().Real.Size()); v.Cols <= streamedTile && v.Rows*v.Depth*elementBytes > g.L2*g.Threads/2 {
		depth := l1Bytes / 2 / streamedTile / elementBytes
		streamed := set{"ThreadTile": tileText([2]int{streamedTile, streamedTile}), "DepthU": strconv.Itoa(depth), "BlockRows": "4096", "PrefetchX": "1"}
		seeds = slices.Insert(seeds, 1, with(deep, streamed))
	}
	// One panel of y stays there at a time.
	blocked := with(deep, set{"DepthU": strconv.Itoa(l1Bytes * 3 / 4 / v.SumBytes / s.plan.ThreadTile[1])})
	switch {
	case v.Cols*v.Depth*v.SumBytes <= l1Bytes:
		return seeds
	case v.Cols <= s.plan.ThreadTile[1]:
		// The lines of x are then short, so the next tile's are fetched.
		return append(seeds, with(blocked, set{"BlockRows": "4096", "PrefetchX": "1"}))
	}
	// A block of x meets each panel from the second-level cache.
	return slices.Insert(seeds, 0, with(blocked, set{"LoopOrder": "cols", "BlockRows": "96"}))
}
