package worker

import (
	"fmt"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm/blas"
)

// IsNativeGEMM reports whether a case is one that a sweep calls as the tuner does, and also on a tuned library.
func IsNativeGEMM(c blas.Case) bool { return c.Routine == blas.GEMM && !c.Type.Complex() }

// NewRunner runs a sweep's cases on the BLAS, or on the setup's library where useLibrary says so.
func NewRunner(setup Setup, o backend.BenchOptions, useLibrary func(blas.Case) bool) *harness.Runner {
	s := newSession(setup, o.SaveDir, true)
	use := func(c blas.Case) harness.CaseKernel {
		p := harness.CaseProblem(c, o.Data)
		if !IsNativeGEMM(c) {
			p.Routine, p.Arguments = fortranCall(c)
		}
		s.use(p)
		k := s.BLAS()
		if useLibrary(c) {
			k = s.Library(true)
		}
		k.limit = o.Timeout
		return harness.CaseKernel{Fields: k.fields, Bound: bound(p), Sample: k.Hot(harness.SampleLength)}
	}
	return &harness.Runner{Session: &s.Session, Options: o, Use: use}
}

// fortranCall uses the interface that every BLAS has for every routine. It passes numbers and letters by address.
func fortranCall(c blas.Case) (routine string, arguments []string) {
	number := func(n int64) string { return fmt.Sprint("&", n) }
	arguments = c.Arguments(number, func(_ string, letter byte) string { return number(int64(letter)) })
	// The lengths of up to four letters follow, for a BLAS that was built from Fortran.
	return c.Type.Letter() + c.Routine.Name + "_", append(arguments, "1", "1", "1", "1")
}

// CaseBytes is the memory that a worker needs for a case, where a check sums about so many terms.
func CaseBytes(c blas.Case, terms float64) float64 {
	rows, cols, depth := c.Extent()
	parts := int64(blas.Parts(c.Type))
	bytes := c.Bytes() + CheckBytes(rows*parts, cols, depth*parts, c.Batch) + 32*min(terms/16, c.Bytes()/2)
	if c.Drifts() {
		bytes += 2 * c.Bytes()
	}
	return bytes
}

// CheckBytes is the memory for the check of a large product: a sum for each row and group of columns, and some lines of k.
func CheckBytes(m, n, k, batch int64) float64 {
	return 32*float64(m)*float64(batch)*(1+float64(n)/256) + 160*float64(k)
}
