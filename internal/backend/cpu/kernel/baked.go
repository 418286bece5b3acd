package kernel

import (
	"errors"
	"slices"

	"gemmtune/internal/backend/native"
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
func (baked) fixesSizes() bool               { return true }
func (baked) describe(Plan) string           { return "" }

func (baked) fit(_ Guide, p Plan, _ View, _ search.Candidate) Plan { return p }

func (baked) starts(g Guide, swap bool) []start { return g.vectorStarts(Baked, swap, Packed) }

func (baked) seeds(_ Guide, s start) []search.Candidate { return []search.Candidate{s.candidate} }

func (baked) check(p Plan, problem gemm.Problem, isa ISA) error {
	if err := p.checkRegisters(isa); err != nil {
		return err
	}
	const maxBytes = 32 << 10 // of A, which the kernel may copy whole
	if v := ViewOf(problem, false); p.Swap || v.Narrow || v.Complex || v.Triangle || intmath.RoundUp(v.Rows, p.lanes(v)) > maxBytes/v.SumBytes/v.Depth {
		return errors.New("only a small f32 or f64 GEMM or gemv can be baked, and not swapped")
	}
	return nil
}

func (baked) cycles(_ Guide, p Plan, v View) (total float64) {
	for _, t := range p.tiling(v) {
		total += outerCycles(p, v, t, t.stepCycles(), 1)
	}
	if v.XAlongK {
		total += v.transposeCycles(v.Rows, v.Depth)
	}
	return total
}

func (baked) generate(g Generator, problem gemm.Problem, p Plan) (code Code) {
	v := ViewOf(problem, false)
	code.Params = p.params(v)
	code.Driver = g.add(&code, "baked.c", constants{
		"TYPE": problem.AType.Info().Code, "VECTOR_BYTES": p.VectorBits / 8, "ROWS": p.ThreadTile[0], "COLS": p.ThreadTile[1],
		"M": v.Rows, "N": v.Cols, "K": v.Depth, "LDA": int(problem.LDA), "LDB": int(problem.LDB), "LDC": int(problem.LDC),
		"BETA":    slices.Index([]gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}, problem.BetaClass),
		"TRANS_A": bit(v.XAlongK), "Y_ALONG_K": bit(v.YAlongK), "X_NARROW": 0, "COPY": 0, "FETCH_X": 0, "FETCH_Y": 0,
	})
	return code
}
