package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// Placement is where the operands lie.
type Placement int

// Timing uses LikeMalloc. The fences put an unmapped page against each matrix, to catch a stray read.
const (
	LikeMalloc Placement = iota
	FenceAfter
	FenceBefore
)

// Setup is what a worker is started with.
type Setup struct {
	// Command runs the program that Build made.
	Command []string
	// Kernels is the folder of loadable kernels. BLAS and Library are for dlopen, and may be empty.
	Kernels, BLAS, Library string
	// Settings are the variables that the BLAS is loaded with.
	Settings       []string
	Threads        int
	Initialization string
	Placement      Placement
	// Limit is how long a kernel may take over one request. The vendor's BLAS gets far longer.
	Limit time.Duration
}

// Session is a worker for one problem. It starts the process when needed, and again after a failure.
type Session struct {
	setup   Setup
	job     gemm.Job
	process *pipe.Process
	// numbers are the rivals that the running process knows.
	numbers map[*Kernel]int
}

// NewSession starts nothing yet.
func NewSession(setup Setup, job gemm.Job) *Session { return &Session{setup: setup, job: job} }

// Close ends the process.
func (s *Session) Close() {
	if s.process != nil {
		s.process.Stop()
		s.process = nil
	}
}

// Kernel is one way to compute a session's problem.
type Kernel struct {
	session *Session
	// command makes it, and gives its number.
	command string
	limit   time.Duration
}

// patience multiplies the limit for a BLAS: the netlib one is a hundred times slower than any kernel of ours.
const patience = 30

// BLAS is the reference.
func (s *Session) BLAS() *Kernel { return &Kernel{s, "blas", patience * s.setup.Limit} }

// Library is the built library. forwards says that it will hand this problem to the BLAS.
func (s *Session) Library(forwards bool) *Kernel {
	if forwards {
		return &Kernel{s, "library", patience * s.setup.Limit}
	}
	return &Kernel{s, "library", s.setup.Limit}
}

// Plan is a candidate, whose kernels must be loadable.
func (s *Session) Plan(plan shim.Plan) *Kernel {
	words := []string{"plan", plan.Driver}
	for _, n := range append(slices.Clone(plan.Params), len(plan.Tiles)) {
		words = append(words, fmt.Sprint(n))
	}
	for _, tile := range plan.Tiles {
		words = append(words, cmp.Or(tile, "-"))
	}
	return &Kernel{s, strings.Join(words, " "), s.setup.Limit}
}

// Peak gives the floating-point operations a second that a loadable peak kernel reaches on all threads.
func (s *Session) Peak(ctx context.Context, symbol string) (float64, error) {
	return s.ask(ctx, patience*s.setup.Limit, fmt.Sprintf("peak %s %d", symbol, s.setup.Threads))
}

// start loads the BLAS before any kernel runs, since kernels use its threads as they will in a program.
func (s *Session) start(ctx context.Context) (err error) {
	command := slices.Concat(s.setup.Command, []string{s.setup.Kernels, s.setup.BLAS, s.setup.Library})
	if s.process, err = pipe.Start(command, Environment(s.setup.Threads, s.setup.Settings...)); err != nil {
		return err
	}
	s.numbers = map[*Kernel]int{}
	if _, err = s.process.Ask(ctx, patience*s.setup.Limit, s.problemCommand()); err == nil && s.setup.BLAS != "" {
		_, err = s.process.Ask(ctx, patience*s.setup.Limit, "blas")
	}
	return err
}

func (s *Session) ask(ctx context.Context, limit time.Duration, command string) (_ float64, err error) {
	if s.process == nil {
		err = s.start(ctx)
	}
	var answer string
	if err == nil {
		answer, err = s.process.Ask(ctx, limit, command)
	}
	if err != nil {
		s.Close() // Even a kernel that only gave a wrong answer may have damaged memory.
		return 0, err
	}
	return strconv.ParseFloat(answer, 64)
}

func (s *Session) problemCommand() string {
	j := s.job
	alpha, beta := j.TimingScalars()
	data := pipe.Pattern(s.setup.Initialization)
	return strings.TrimSpace(fmt.Sprintln("problem", shim.TypeCode(j.AType), shim.TypeCode(j.CType), shim.TransCode(j.TransA), shim.TransCode(j.TransB),
		j.M, j.N, j.K, j.LDA, j.LDB, j.LDC, j.StrideA, j.StrideB, j.StrideC, j.Batch, alpha, beta, data, int(s.setup.Placement)))
}

func (r *Kernel) ask(ctx context.Context, verb, argument string) (float64, error) {
	s := r.session
	if _, known := s.numbers[r]; !known || s.process == nil {
		number, err := s.ask(ctx, r.limit, r.command)
		if err != nil {
			return 0, err
		}
		s.numbers[r] = int(number)
	}
	answer, err := s.ask(ctx, r.limit, fmt.Sprint(verb, " ", s.numbers[r], " ", argument))
	if no := pipe.Refusal(""); errors.As(err, &no) {
		return 0, &search.Failure{Kind: search.Wrong, Reason: string(no)}
	}
	return answer, err
}

// Check runs the rival once on fresh data, and inspects the result and the memory around it.
func (r *Kernel) Check(ctx context.Context) error {
	_, err := r.ask(ctx, "check", "")
	return err
}

// Examine is Check with the job's own scalars, and tells how near the result came to failing.
func (r *Kernel) Examine(ctx context.Context) (a backend.Accuracy, err error) {
	if a.Error, err = r.ask(ctx, "examine", fmt.Sprint(r.session.job.Alpha, r.session.job.Beta)); err == nil {
		a.Bound, err = r.ask(ctx, "bound", "")
	}
	return a, err
}

// Hot times back-to-back calls that last at least so long, after a warm-up.
func (r *Kernel) Hot(length time.Duration) measure.Timer {
	return func(ctx context.Context) (float64, error) { return r.ask(ctx, "hot", fmt.Sprint(length.Seconds())) }
}

// Cold times one call with the operands out of every cache and our threads asleep.
func (r *Kernel) Cold(ctx context.Context) (float64, error) { return r.ask(ctx, "cold", "") }
