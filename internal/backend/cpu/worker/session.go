// Package worker runs, checks and times CPU kernels in a process of their own, written in C. Package harness has the
// part that it shares with the cuda worker.
package worker

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"time"

	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

//go:embed c
var embedded embed.FS

var sources = shim.Sources.With(harness.Sources).With(cc.Embedded(embedded))

// Build compiles the worker, and returns its path.
func Build(ctx context.Context, compiler cc.Compiler) (string, error) {
	return harness.Build(ctx, compiler, sources, []string{"main.c", "timing.c", "checker.c", "kernels.c", "operands.c", "turns.c"}, shim.Units())
}

// environment gives every BLAS the same number of threads. settings are further variables, as NAME=VALUE.
func environment(threads int, settings []string) []string {
	env := append(pipe.Environment(), settings...)
	for _, name := range []string{"GEMMTUNE", "OPENBLAS", "OMP", "MKL", "BLIS"} {
		env = append(env, name+"_NUM_THREADS="+strconv.Itoa(threads))
	}
	return env
}

// Placement is where the operands lie.
type Placement string

// Timing uses LikeMalloc, the default. The fences put an unmapped page against each matrix, to catch a stray read.
const (
	LikeMalloc  Placement = "like_malloc"
	FenceAfter  Placement = "fence_after"
	FenceBefore Placement = "fence_before"
)

// Setup is what a worker is started with.
type Setup struct {
	// Command runs the program that Build made.
	Command []string
	// Kernels is the folder of loadable kernels. BLAS, Library and Baseline are for dlopen, and may be empty.
	Kernels, BLAS, Library, Baseline string
	// NarrowRoutine is the BLAS's name for the job, where that has 16-bit inputs.
	NarrowRoutine string
	// Settings are the variables that the BLAS is loaded with.
	Settings       []string
	Threads        int
	Initialization string
	Placement      Placement
	// OwnScalars has a check use the job's alpha and beta, in place of ones that stand for all that an entry serves.
	OwnScalars bool
	// Limit is how long a kernel may take over one request. The vendor's BLAS gets far longer.
	Limit time.Duration
}

// blasLimitFactor multiplies the limit for a BLAS: the netlib one is a hundred times slower than any kernel of ours.
const blasLimitFactor = 30

// Session is a worker.
type Session struct {
	harness.Session
	setup Setup
}

// newSession has no problem yet. takesTurns says that other workers use the cores between its calls.
func newSession(setup Setup, saveDir string, takesTurns bool) *Session {
	return &Session{setup: setup, Session: harness.Session{
		Command: slices.Concat(setup.Command, []string{
			"kernels=" + setup.Kernels, "blas=" + setup.BLAS, "library=" + setup.Library, "baseline=" + setup.Baseline,
			"folder=" + saveDir, fmt.Sprint("takes_turns=", intmath.BoolToInt(takesTurns)),
		}),
		Environment: environment(setup.Threads, setup.Settings), SetupLimit: blasLimitFactor * setup.Limit,
	}}
}

func (s *Session) use(p harness.Problem) {
	s.SetProblem(p, fmt.Sprint("placement=", cmp.Or(s.setup.Placement, LikeMalloc)))
}

// NewSession is a worker for one job. It starts nothing yet.
func NewSession(setup Setup, job gemm.Job) *Session {
	job.LDD, job.StrideD = job.LDC, job.StrideC // On the CPU the result replaces C.
	checked := checkedScalars(job)
	if setup.OwnScalars {
		checked = harness.Scalars{Alpha: complex(float64(job.Alpha), float64(job.AlphaImag)), Beta: complex(float64(job.Beta), float64(job.BetaImag))}
	}
	s := newSession(setup, "", false)
	var timed harness.Scalars
	timed.Alpha, timed.Beta = workload.BenchScalars(job)
	p := harness.JobProblem(job.Problem, harness.Initialization(setup.Initialization), timed, checked)
	if !job.IsRealGEMM() {
		p.Routine, p.Arguments = routineName(job.Kind), routineArguments(job.Problem)
	} else if setup.NarrowRoutine != "" {
		p.Routine, p.Arguments = setup.NarrowRoutine, routineArguments(job.Problem)
	}
	s.use(p)
	return s
}

// checkedScalars are unlike the timed ones, since an entry serves every alpha, and every beta of its class.
func checkedScalars(job gemm.Job) harness.Scalars {
	alpha := -1.25
	// A deep sum is scaled to fit a result of small range.
	if depth := job.CType.Info().MaxFinite / 16; float64(job.K) > depth {
		alpha *= depth / float64(job.K)
	}
	_, beta := job.TimingScalars()
	if beta != 0 && beta != 1 {
		beta = 0.75
	}
	checked := harness.RealScalars(alpha, beta)
	if job.AType.Complex() {
		checked.Alpha += 0.5i
		if job.BetaClass == gemm.BetaOther {
			checked.Beta -= 0.25i
		}
	}
	return checked
}

// Peak gives the floating-point operations a second that a loadable peak kernel reaches on all threads.
func (s *Session) Peak(ctx context.Context, symbol string) (float64, error) {
	return s.Number(ctx, s.SetupLimit, fmt.Sprintf("peak symbol=%s threads=%d", symbol, s.setup.Threads))
}
