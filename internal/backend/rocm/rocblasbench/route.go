package rocblasbench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
)

// MajorOfROCm7 is the version of rocBLAS that lost the 8-bit floats, and gained gemv kernels for GEMMs and a log of
// where each call goes.
const MajorOfROCm7 = 5

// Destination is the code that rocBLAS hands a GEMM to.
type Destination int

// The destinations. The rules differ with the release, the GPU, the types and the layout.
const (
	ToTensile Destination = iota
	ToHipBLASLt
	ToGEMV
)

// GEMVReason is for a problem that goes ToGEMV.
const GEMVReason = "rocBLAS runs it with a gemv kernel, so it never reaches Tensile"

// Route is what rocBLAS does with a problem when nothing is overridden.
type Route struct {
	To Destination
	// Micros is roughly the time of a call.
	Micros float64
	// Err says why rocblas-bench did not run it.
	Err error
}

// routeLogs have rocBLAS name the code that ran each call, and hipBLASLt log the calls that it gets.
var routeLogs = []string{"ROCBLAS_LAYER=8", "HIPBLASLT_LOG_MASK=32"}

// MayUseGEMV reports whether the route of a problem can be ToGEMV.
func (p Program) MayUseGEMV(problem gemm.Problem) bool {
	return p.Major() >= MajorOfROCm7 && min(problem.M, problem.N) == 1
}

// Routes runs each job a few times, and reads from the libraries' logs where it went.
func (c Comparison) Routes(ctx context.Context, jobs []gemm.Job) (map[gemm.Problem]Route, error) {
	const file = "routes.log"
	s := side{folder: "routes", logs: routeLogs}
	path := filepath.Join(c.Dir, s.folder, file)
	routes := map[gemm.Problem]Route{}
	for _, batch := range batches(jobs) {
		var tasks []task
		for _, j := range batch {
			tasks = append(tasks, task{j, timing.LeastCalls})
		}
		if err := os.RemoveAll(path); err != nil {
			return nil, err
		}
		answers, err := c.ask(ctx, s, file, tasks)
		output, errOutput := os.ReadFile(path)
		if err := errors.Join(err, errOutput); err != nil {
			return nil, err
		}
		for i, a := range answers {
			p := batch[i].Problem
			routes[p] = Route{To: c.Program.destination(p, string(output)), Micros: a.Number("us"), Err: a.err}
		}
	}
	return routes, nil
}

// destination reads the logs of a run in which a size names one problem. hipBLASLt also logs a call that then fails,
// and that rocBLAS gives to Tensile, so rocBLAS's word comes first.
func (p Program) destination(problem gemm.Problem, output string) Destination {
	logged := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return regexp.MustCompile(fmt.Sprintf(pattern, problem.M, problem.N, problem.K)).MatchString(output)
		})
	}
	switch {
	case logged(`rocblas_gemm_tensile_backend,\w+,\w+,%d,%d,%d,`):
		return ToTensile
	case logged(`rocblas_gemm_hipblaslt_backend,\w+,\w+,%d,%d,%d,`, `hipblaslt-bench .*-m %d -n %d -k %d `):
		return ToHipBLASLt
	case p.MayUseGEMV(problem):
		return ToGEMV
	}
	return ToTensile
}
