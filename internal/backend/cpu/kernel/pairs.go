package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// DPBF16 is the outer family on AVX-512's vdpbf16ps, which takes two steps of k at once.
const DPBF16 Form = "dpbf16"

type dpbf16 struct{ blocked }

func (dpbf16) name() Form { return DPBF16 }

func (f dpbf16) check(p Plan, problem gemm.Problem, isa ISA) error {
	if err := p.checkPairs(problem, isa); err != nil {
		return err
	}
	return f.blocked.check(p, problem, isa)
}

func (dpbf16) generate(g Generator, problem gemm.Problem, p Plan) Code {
	v := ViewOf(problem, p.Swap)
	return g.onDriver(g.ISA.Assembly, problem.Kind, p, v, p.tiling(v))
}

// Some cores issue vdpbf16ps half as often as a multiply-add, so the outer family must stay in the running.
func (f dpbf16) cycles(g Guide, p Plan, v View) (total float64) {
	for _, t := range p.tiling(v) {
		total += outerCycles(p, v, t, 0.65*t.stepCycles()*g.setConflicts(p, v, t), p.depthBlocks(v))
	}
	return f.withDriver(total, p, v)
}

func (dpbf16) starts(g Guide, swap bool) []start { return g.vectorStarts(DPBF16, swap, InPlace) }

// pairStep is the depth of a vector of pairs. Blocks of k hold whole ones.
const pairStep = 32

// checkPairs is for the families that multiply bf16 in pairs.
func (p Plan) checkPairs(problem gemm.Problem, isa ISA) error {
	switch {
	case problem.AType != gemm.BF16:
		return errors.New("only bf16 is multiplied in pairs")
	case !slices.Contains(isa.Forms, p.Form):
		return fmt.Errorf("the CPU has no instructions for the form %s", p.Form)
	case p.VectorBits != 512 || p.DepthU%pairStep != 0:
		return errors.New("pairs are packed in whole vectors of 512 bits")
	}
	return nil
}

// The seeds keep a block of x in the second-level cache, and a panel of y in the first.
func (dpbf16) seeds(g Guide, s start) []search.Candidate {
	type set = search.Candidate
	const elementBytes, depth = 2, 1024
	v := ViewOf(g.Problem, s.plan.Swap)
	rows := g.L2 / 2 / elementBytes / min(depth, v.Depth)
	classic := with(s.candidate, set{"DepthU": strconv.Itoa(depth), "BlockRows": strconv.Itoa(rows), "BlockCols": "1536"})
	if v.Rows <= 64 {
		// All of x stays packed, while y is read once where it lies.
		resident := with(classic, set{"DepthU": "4096", "LoopOrder": "rows"})
		return []set{with(resident, set{"PrefetchY": "-8"}), resident, classic}
	}
	return []set{classic, with(classic, set{"PackY": "packed"}), with(classic, set{"PrefetchX": "-4"}), with(classic, set{"DepthU": strconv.Itoa(2 * depth)})}
}
