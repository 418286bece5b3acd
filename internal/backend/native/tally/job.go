package tally

import (
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
)

// decode gives a call in normal form, or the reason why it is no problem.
func decode(r shim.Job, routine int, calls int64) (j gemm.Job, reason string) {
	p, err := r.Problem()
	if err != nil {
		return j, err.Error()
	}
	routines := gemm.Routines()
	if routine < 0 || routine >= len(routines) {
		return j, "the call is of a routine that is not tuned"
	}
	p.Routine = routines[routine].Routine
	if p.AType.Info().Real != gemm.F32 {
		p.MathMode = ""
	}
	if r.LDD == 0 {
		p.LDD, p.StrideD = p.LDC, p.StrideC
	}
	n := p.Normal()
	least := min(p.M, p.N, p.K, p.Batch)
	switch {
	case least == 0:
		return j, "a size is 0, so there is nothing to multiply"
	case least < 0 || p.TransA == "" || p.TransB == "" || n.LDA != p.LDA || n.LDB != p.LDB || n.LDC != p.LDC || n.LDD != p.LDD:
		return j, "the call has an illegal argument"
	case p.Batch > 1 && !p.Pointers && min(p.StrideA, p.StrideB, p.StrideC, p.StrideD) < 0:
		return j, "a batch stride is negative, and such batches are not tuned"
	}
	if err := p.CheckLimits(); err != nil {
		return j, err.Error()
	}
	return gemm.Job{Problem: n, Alpha: r.Alpha[0], AlphaImag: r.Alpha[1], Beta: r.Beta[0], BetaImag: r.Beta[1], Calls: calls}, ""
}
