// Package worker runs, checks and times CUDA plans in a process of their own, written in C. Package harness has the
// part that it shares with the cpu worker.
//
// Starting CUDA takes about a second, so one process serves problem after problem.
package worker

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/gemm/blas"
)

//go:embed c
var embedded embed.FS

var sources = launch.Sources.With(harness.Sources).With(cc.Embedded(embedded))

// Session is the worker.
type Session struct {
	harness.Session
	// Grace is how long a candidate may take beyond what its calls explain.
	Grace     time.Duration
	Generator kernel.Generator

	initialization blas.Distribution
	memory         memory
	// callSeconds is the reference's time on the problem, or 0, and longestGraph the most calls in a graph.
	callSeconds  float64
	longestGraph int
	// calibrationLimit bounds the first timing of the reference.
	calibrationLimit time.Duration
	// referenceErrors outlast the problem, since a later pass or a probe comes back to it.
	referenceErrors map[errorKey]float64
}

// Setup is what a worker is started with.
type Setup struct {
	Compiler  cc.Compiler
	Generator kernel.Generator
	// CuBLAS and Library are for dlopen.
	CuBLAS, Library string
	Initialization  string
	// SaveDir takes the operands that a sweep saves.
	SaveDir string
}

// harnessUnit is the kernels that make data and check results.
func harnessUnit() cc.Unit {
	u := cc.Unit{Tree: sources, File: "harness.cu"}
	for _, t := range gemm.Types() {
		u.Flags = append(u.Flags, fmt.Sprintf("-DTYPE_%s=%d", strings.ToUpper(t.Name), t.Code))
	}
	return u
}

// NewSession builds the worker and its kernels, and starts nothing yet.
func NewSession(ctx context.Context, s Setup) (*Session, error) {
	files := []string{"main.c", "timing.c", "checker.c", "kernels.c", "survey.c", "operands.c", "gpu.c"}
	program, err := harness.Build(ctx, s.Compiler, sources, files, launch.Units(launch.Sources, "describe.c", "launch.c", "wgmma.c", "find.c"))
	if err != nil {
		return nil, err
	}
	g := s.Generator
	for _, u := range []cc.Unit{harnessUnit(), g.Pad()} {
		if _, err := g.Build(ctx, u); err != nil {
			return nil, fmt.Errorf("NVRTC cannot build for the %s: %w", g.GPU.Name, err)
		}
	}
	command := []string{
		program, fmt.Sprint("device=", g.GPU.Index), "cublas=" + s.CuBLAS, "library=" + s.Library,
		"kernels=" + g.Dir(), "harness=" + g.Name(harnessUnit()), "folder=" + s.SaveDir,
	}
	return &Session{
		Session: harness.Session{Command: command, Environment: pipe.Environment()},
		Grace:   10 * time.Second, Generator: g, initialization: harness.Initialization(s.Initialization), referenceErrors: map[errorKey]float64{},
	}, nil
}

// UseBaseline names the library of Baseline, before the process starts.
func (s *Session) UseBaseline(path string) { s.Command = append(s.Command, "baseline="+path) }

// memory is how a problem's operands are kept.
type memory struct {
	// mostSets bounds the sets that timed calls rotate through. They hold timedData, or else the problem's own.
	mostSets  int
	timedData string
	// host is the kind of memory that round trips copy from, or "".
	host string
}

// slowestTime is what a product takes on a GPU whose f64 is slow.
func slowestTime(p harness.Problem) time.Duration {
	return time.Duration(p.Flops() / 20e9 * float64(time.Second))
}

func (s *Session) setOperands(p harness.Problem, m memory) {
	s.SetProblem(p, fmt.Sprintf("workspace=%d most_sets=%d timed_distribution=%s host_memory=%s",
		kernel.Workspace(p.Problem), m.mostSets, m.timedData, cmp.Or(m.host, "none")))
	s.memory = m
}

func (s *Session) use(p harness.Problem, m memory) {
	s.setOperands(p, m)
	s.SetupLimit = 5*time.Minute + slowestTime(p)
	s.calibrationLimit = s.SetupLimit
	s.callSeconds = 0
}

// useJob checks on uniform data whatever is timed, since the bound counts on that.
func (s *Session) useJob(p gemm.Problem, scalars harness.Scalars, mostSets int) {
	checked, timed := blas.Uniform, s.initialization
	if p.AType.Integer() {
		checked = harness.Initialization("rand_int")
		timed = checked
	}
	problem := harness.JobProblem(p, checked, scalars, scalars)
	if p.Pointers { // cuBLAS may fault on members that are less aligned.
		problem = problem.WithMembersAt(0)
	}
	s.use(problem, memory{mostSets: mostSets, timedData: timed.Name})
}

// Use makes a job the one that kernels compute.
func (s *Session) Use(job gemm.Job) {
	alpha, beta := job.TimingScalars()
	if job.ComputeType.Integer() && job.BetaClass == gemm.BetaOther {
		beta = 2
	}
	s.useJob(job.Problem, harness.RealScalars(alpha, beta), mostCalls)
}

// UseOnce is Use for a job that is only checked, and with its own scalars.
func (s *Session) UseOnce(job gemm.Job) {
	s.useJob(job.Problem, harness.RealScalars(float64(job.Alpha), float64(job.Beta)), 1)
}

// Start pays for starting CUDA and cuBLAS now, so that no problem's time does.
func (s *Session) Start(ctx context.Context) error {
	kind := gemm.Kind{AType: gemm.F32, BType: gemm.F32, CType: gemm.F32, ComputeType: gemm.F32, TransA: gemm.NoTrans, TransB: gemm.NoTrans}
	s.Use(gemm.Job{Problem: gemm.Problem{Kind: kind, M: 16, N: 16, K: 16, Batch: 1, BetaClass: gemm.BetaZero}.Packed(), Alpha: 1})
	if err := s.Calibrate(ctx); err != nil {
		return fmt.Errorf("cannot use the %s: %w", s.Generator.GPU.Name, err)
	}
	return nil
}

// Survey gives the configurations that cuBLASLt proposes for the problem, and a sample of the others that it accepts.
// It spends at most so long on each algorithm.
func (s *Session) Survey(ctx context.Context, each time.Duration) (heuristics, others []kernel.Algorithm, err error) {
	answer, err := s.Ask(ctx, s.SetupLimit, fmt.Sprintf("survey reductions=%d seconds=%g", kernel.Reductions(s.Problem().Kind), each.Seconds()))
	if err != nil {
		return nil, nil, err
	}
	var all []kernel.Algorithm
	for numbers := range slices.Chunk(answer[1:], len(new(kernel.Algorithm).Attributes())) {
		var a kernel.Algorithm
		for i, attribute := range a.Attributes() {
			*attribute = int(numbers[i])
		}
		all = append(all, a)
	}
	count := int(answer[0])
	return all[:count], all[count:], nil
}
