package worker

import (
	"context"
	"fmt"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm/blas"
)

// Runner runs a sweep's cases on cuBLAS, or on the setup's library in front of it.
func (s *Session) Runner(o backend.BenchOptions, useLibrary bool) *harness.Runner {
	s.Grace = o.Timeout
	k := s.Reference()
	if useLibrary {
		k = s.Library(true)
	}
	m := memory{mostSets: mostCalls}
	// A sweep reports the routine's own rate, so its calls are back to back.
	sample := func(ctx context.Context) (float64, error) { return k.time(ctx, "hot", harness.SampleLength, 2) }
	if o.HostMemory != "" {
		m = memory{mostSets: 1, host: o.HostMemory}
		command := fmt.Sprintf("round_trip seconds=%g %s", harness.SampleLength.Seconds(), k.fields)
		sample = func(ctx context.Context) (float64, error) { return s.Number(ctx, o.Timeout, command) }
	}
	use := func(c blas.Case) harness.CaseKernel {
		p := harness.CaseProblem(c, o.Data)
		if c.Routine != blas.GEMM {
			p.Routine, p.Arguments = classicCall(c)
		}
		s.use(p, m)
		s.calibrationLimit = o.Timeout
		return harness.CaseKernel{Fields: k.fields, Bound: bound(p, k.vendor), Sample: sample}
	}
	return &harness.Runner{Session: &s.Session, Options: o, Use: use}
}

// classicCall uses cuBLAS's typed routines. Its enumerations have the order of blas.Letters.
func classicCall(c blas.Case) (routine string, arguments []string) {
	number := func(n int64) string { return fmt.Sprint(n) }
	letter := func(argument string, letter byte) string {
		return fmt.Sprint(strings.IndexByte(blas.Letters[argument], letter))
	}
	arguments = append([]string{"handle"}, c.Arguments(number, letter)...)
	if c.Routine.A == blas.Triangular && !c.Routine.Solves {
		arguments = append(arguments, "B", number(c.LD[blas.B])) // cuBLAS's trmm has an output of its own, which may be B.
	}
	return "cublas" + strings.ToUpper(c.Type.Letter()) + c.Routine.Name + "_v2", arguments
}
