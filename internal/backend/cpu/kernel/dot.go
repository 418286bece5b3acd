package kernel

import (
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
	deep := with(s.candidate, set{"LoopOrder": "rows", "DepthU": "4096", "BlockRows": "16", "BlockCols": "48"})
	seeds := []set{deep, with(deep, set{"PrefetchX": "-8"}), with(deep, set{"PackY": "none"})}
	// A y that outgrows the first-level cache is taken a block of k at a time. The lines of x are then short, so the next tile's are fetched.
	const l1Bytes = 32 << 10
	v := ViewOf(g.Problem, s.plan.Swap)
	if depth := l1Bytes / v.SumBytes / v.Cols; depth >= 256 && 2*depth < v.Depth {
		seeds = append(seeds, with(deep, set{"DepthU": strconv.Itoa(depth), "BlockRows": "4096", "PrefetchX": "1"}))
	}
	return seeds
}
