// Package worker runs, checks and times CUDA plans in a process of their own, written in C.
//
// A fault, a hang or a wrong result comes back as a search.Failure, and the next request gets a new process.
// Starting CUDA takes about a second, so one process otherwise serves problem after problem.
package worker

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

//go:embed c
var embedded embed.FS

// Sources are the worker's files. Its timing serves other workers too.
var Sources = launch.Sources.With(cc.Embedded(embedded))

// setupLimit bounds the steps that run none of a candidate's code.
const setupLimit = 5 * time.Minute

// Session is the worker. It starts the process when needed, and again after a failure.
type Session struct {
	// Command runs the worker.
	Command []string
	// Grace is how long a candidate may take beyond what its calls explain.
	Grace     time.Duration
	Generator kernel.Generator

	pattern int
	process *pipe.Process
	// job is the problem, loaded says that the process has it, and call is the reference's time on it, or 0.
	job    gemm.Job
	loaded bool
	call   float64
	// once says that the job is only checked, and with its own scalars.
	once bool
}

// Setup is what a worker is started with.
type Setup struct {
	Compiler  cc.Compiler
	Generator kernel.Generator
	// CuBLAS and Library are for dlopen.
	CuBLAS, Library string
	Initialization  string
}

// NewSession builds the worker and its kernels, and starts nothing yet.
func NewSession(ctx context.Context, s Setup) (*Session, error) {
	units := launch.Units(Sources, "main.c", "open.c", "data.c", "rival.c", "survey.c", "timing.c", "describe.c", "launch.c", "find.c")
	program, err := s.Compiler.Program(ctx, "worker", units, shim.LinkFlags...)
	if err != nil {
		return nil, err
	}
	g := s.Generator
	for _, u := range []cc.Unit{g.Harness(), g.Pad()} {
		if _, err := g.Build(ctx, u); err != nil {
			return nil, fmt.Errorf("NVRTC cannot build for the %s: %w", g.GPU.Name, err)
		}
	}
	return &Session{
		Command: []string{program, strconv.Itoa(g.GPU.Index), s.CuBLAS, g.Dir(), g.Name(g.Harness()), s.Library},
		Grace:   10 * time.Second, Generator: g,
		pattern: pipe.Pattern(s.Initialization),
	}, nil
}

// Use makes a job the one that rivals compute.
func (s *Session) Use(job gemm.Job) { s.job, s.loaded, s.call, s.once = job, false, 0, false }

// UseOnce is Use for a job that is not timed, and so may have any scalars.
func (s *Session) UseOnce(job gemm.Job) {
	s.Use(job)
	s.once = true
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

// Close ends the process.
func (s *Session) Close() {
	if s.process != nil {
		s.process.Stop()
		s.process, s.loaded = nil, false
	}
}

// Finish lets the process end by itself, and reports how it did.
func (s *Session) Finish() error {
	defer s.Close()
	return s.process.Finish()
}

// scalars are those that the job runs with.
func (s *Session) scalars() (alpha, beta float64) {
	if s.once {
		return float64(s.job.Alpha), float64(s.job.Beta)
	}
	alpha, beta = s.job.TimingScalars()
	if s.job.ComputeType == gemm.I32 && s.job.BetaClass == gemm.BetaOther {
		beta = 2
	}
	return alpha, beta
}

// load starts the process and gives it the problem, where that has not been done.
func (s *Session) load(ctx context.Context) (err error) {
	if s.loaded {
		return nil
	}
	if s.process == nil {
		if s.process, err = pipe.Start(s.Command, pipe.Environment()); err != nil {
			return err
		}
	}
	alpha, beta := s.scalars()
	sets := mostCalls
	if s.once {
		sets = 1
	}
	command := fmt.Sprintln("problem", words(tally.Codes(s.job.Problem)), words(launch.Sizes(s.job.Problem)), alpha, beta, kernel.Workspace(s.job.Problem), s.pattern, sets)
	s.process.Send(strings.TrimSpace(command))
	_, err = s.receive(ctx, setupLimit, search.Refused)
	s.loaded = err == nil
	return err
}

func words[T int | int64](numbers []T) string { return strings.Trim(fmt.Sprint(numbers), "[]") }

// receive gives the next answer. A "no" is a failure of the given kind.
func (s *Session) receive(ctx context.Context, limit time.Duration, kind search.FailureKind) (string, error) {
	answer, err := s.process.Receive(ctx, limit)
	if no := pipe.Refusal(""); errors.As(err, &no) {
		if err = (&search.Failure{Kind: kind, Reason: string(no)}); kind == search.Refused {
			return "", err
		}
	}
	if err != nil {
		s.Close() // Even a kernel that only gave a wrong answer may have damaged memory.
	}
	return answer, err
}

func (s *Session) ask(ctx context.Context, limit time.Duration, kind search.FailureKind, command string) (string, error) {
	if err := s.load(ctx); err != nil {
		return "", err
	}
	s.process.Send(command)
	return s.receive(ctx, limit, kind)
}

// Survey gives the configurations that cuBLASLt proposes for the problem, and a sample of the others that it accepts.
// It spends at most so long on each algorithm.
func (s *Session) Survey(ctx context.Context, each time.Duration) (heuristics, others []kernel.Algorithm, err error) {
	answer, err := s.ask(ctx, setupLimit, search.Refused, fmt.Sprint("survey ", kernel.Reductions(s.job.Kind), each.Seconds()))
	if err != nil {
		return nil, nil, err
	}
	fields := strings.Fields(answer)
	for numbers := range slices.Chunk(fields[1:], len(new(kernel.Algorithm).Attributes())) {
		var a kernel.Algorithm
		for i, number := range numbers {
			*a.Attributes()[i], _ = strconv.Atoi(number)
		}
		others = append(others, a)
	}
	count, err := strconv.Atoi(fields[0])
	return others[:count], others[count:], err
}
