package kernel

import (
	"errors"
	"slices"

	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Baked is the family for tiny problems: outer products with no driver, and with every size a constant.
const Baked Form = "baked"

type baked struct{}

func (baked) name() Form                     { return Baked }
func (baked) parameters() []native.Parameter { return nil }
func (baked) alongK() bool                   { return false }
func (baked) takesPairs() bool               { return false }
func (baked) fixesSizes() bool               { return true }
func (baked) describe(Plan) string           { return "" }

func (baked) fit(_ Guide, p Plan, _ View, _ search.Candidate) Plan { return p }

func (baked) starts(g Guide, swap bool) []start { return g.vectorStarts(Baked, swap, Packed) }

func (baked) seeds(_ Guide, s start) []search.Candidate { return []search.Candidate{s.candidate} }

func (baked) check(p Plan, problem gemm.Problem, isa ISA) error {
	if err := p.checkRegisters(isa); err != nil {
		return err
	}
	const maxBytes = 32 << 10 // of A, which the kernel may copy whole, and of what else it copies
	v := ViewOf(problem, false)
	fits := func(rows, cols int) bool { return intmath.RoundUp(rows, p.lanes(v)) <= maxBytes/v.SumBytes/cols }
	switch {
	case p.Swap || v.Narrow || !fits(v.Rows, v.Depth):
		return errors.New("only a small f32 or f64 problem can be baked, and not swapped")
	case v.Triangle && !fits(v.Rows, v.Cols), v.gathersY && !fits(v.Depth, v.Cols):
		return errors.New("the triangle or the transposed complex B is too large to be baked")
	case v.Complex && p.VectorBits > 256:
		return errors.New("complex numbers are packed in vectors of up to 256 bits")
	}
	return nil
}

func (baked) cycles(_ Guide, p Plan, v View) (total float64) {
	for _, t := range p.tiling(v) {
		total += outerCycles(p, v, t, t.stepCycles(), 1)
	}
	if v.Triangle {
		total *= p.wantedShare(v)
	}
	if v.gathersY {
		total += v.transposeCycles(v.Cols, v.Depth)
	}
	if v.XAlongK || v.Complex {
		total += v.transposeCycles(v.Rows, v.Depth)
	}
	return total
}

func (baked) generate(g Generator, problem gemm.Problem, p Plan) (code Code) {
	v, job := ViewOf(problem, false), shim.JobOf("cpu", problem)
	code.Params = p.params(v)
	code.Driver = g.add(&code, "baked.c", constants{
		"TYPE": problem.AType.Info().Real.Info().Code, "VECTOR_BYTES": p.VectorBits / 8, "ROWS": p.ThreadTile[0], "COLS": p.ThreadTile[1],
		"M": v.Rows, "N": v.Cols, "K": v.Depth, "LDA": int(problem.LDA), "LDB": int(problem.LDB), "LDC": int(problem.LDC),
		"BETA":    slices.Index([]gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}, problem.BetaClass),
		"ROUTINE": problem.Routine.Info().Code, "COMPLEX": bit(v.Complex), "OP_A": int(job.TransA), "OP_B": int(job.TransB),
		"TRANS_A": bit(v.XAlongK), "Y_ALONG_K": bit(v.YAlongK), "X_NARROW": 0, "COPY": 0, "FETCH_X": 0, "FETCH_X_END": 0, "FETCH_Y": 0,
	})
	return code
}
