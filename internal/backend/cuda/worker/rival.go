package worker

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// mostCalls is the length of the longest graph.
	mostCalls = 256
	// apartSample and hostSample are the lengths of the other two kinds of sample, on the device.
	apartSample = 200 * time.Microsecond
	hostSample  = 400 * time.Microsecond
)

// Kernel is one way to compute a session's problem.
type Kernel struct {
	session *Session
	text    string
	// vendor says that cuBLAS chooses the kernel.
	vendor bool
}

// Reference is cuBLAS as a program calls it.
func (s *Session) Reference() *Kernel { return &Kernel{s, "reference", true} }

// Library is the same call into the built library. forwards says that it will hand this problem to cuBLAS.
func (s *Session) Library(forwards bool) *Kernel { return &Kernel{s, "library", forwards} }

// Plan is a candidate, whose kernel must have been built.
func (s *Session) Plan(plan kernel.Plan) *Kernel {
	g, code, pad := s.Generator, "-", "-"
	if plan.Family != kernel.Lt {
		code = g.Name(g.Unit(s.job.Problem, plan))
	}
	if plan.Pad {
		pad = g.Name(g.Pad())
	}
	return &Kernel{session: s, text: fmt.Sprint("plan ", code, " ", pad, " ", words(plan.Numbers(s.job.Problem)))}
}

// Calibrate times the reference, once. Every rival's graphs then have the same number of calls.
func (s *Session) Calibrate(ctx context.Context) (err error) {
	if s.call > 0 {
		return nil
	}
	s.call, err = seconds(s.ask(ctx, setupLimit, search.Refused, "hot 1 reference"))
	// One short call is mostly the graph's own launch.
	if err == nil && s.call < 100e-6 {
		s.call, err = seconds(s.ask(ctx, setupLimit, search.Refused, "hot 16 reference"))
	}
	return err
}

func seconds(answer string, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(answer, 64)
}

func (s *Session) calls(length time.Duration, least, most int) int {
	return max(least, min(most, int(math.Ceil(length.Seconds()/s.call))))
}

// limit leaves room for a candidate that is a hundred times slower than the reference.
func (s *Session) limit(calls int) time.Duration {
	return s.Grace + time.Duration(100*float64(calls+2)*s.call*float64(time.Second))
}

func (r *Kernel) time(ctx context.Context, verb string, length time.Duration, least int) (float64, error) {
	s := r.session
	if err := s.Calibrate(ctx); err != nil {
		return 0, err
	}
	if s.call > length.Seconds() {
		least = (least + 1) / 2 // Long calls need fewer.
	}
	calls := s.calls(length, least, mostCalls)
	return seconds(s.ask(ctx, s.limit(calls), search.Refused, fmt.Sprint(verb, " ", calls, " ", r.text)))
}

// Hot times a graph of back-to-back calls that lasts about so long, on operands that are not in the cache.
func (r *Kernel) Hot(length time.Duration) measure.Timer {
	return func(ctx context.Context) (float64, error) { return r.time(ctx, "hot", length, 2) }
}

// Cold times calls with an empty kernel after each, so that none overlaps another. The time includes that kernel's.
func (r *Kernel) Cold(ctx context.Context) (float64, error) {
	return r.time(ctx, "apart", apartSample, 2)
}

// Host times how long a call outside a graph keeps its caller.
func (r *Kernel) Host(ctx context.Context) (float64, error) {
	return r.time(ctx, "host", hostSample, 9)
}

// Check runs the rival once, and inspects the result, the memory around it and the inputs.
func (r *Kernel) Check(ctx context.Context) error {
	_, err := r.Examine(ctx)
	return err
}

// Examine is Check, and tells how near the result came to failing.
func (r *Kernel) Examine(ctx context.Context) (a backend.Accuracy, err error) {
	s := r.session
	alpha, beta := s.scalars()
	relative, absolute := Tolerance(s.job.Problem, alpha, beta, r.vendor)
	// The product to compare with is the slow part, where f64 is slow.
	const slowestFlops = 20e9
	limit := s.limit(1) + time.Duration(s.job.Flops()/slowestFlops*float64(time.Second))
	answer, err := s.ask(ctx, limit, search.Wrong, fmt.Sprint("check ", relative, absolute, " ", r.text))
	if err == nil {
		_, err = fmt.Sscan(answer, &a.Error, &a.Bound)
	}
	return a, err
}
