package worker

import (
	"context"
	"fmt"
	"math"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

const (
	// mostCalls is the length of the longest graph.
	mostCalls = 256
	// shortSample and hostSample are the lengths, on the device, of the samples that only look for a loss.
	shortSample = 200 * time.Microsecond
	hostSample  = 400 * time.Microsecond
)

// Kernel is one way to compute a session's problem.
type Kernel struct {
	session *Session
	fields  string
	// vendor says that cuBLAS chooses the kernel.
	vendor bool
	isPlan bool
	// emulates says that it builds f32 from narrower pieces.
	emulates bool
}

// Reference is cuBLAS as a program calls it.
func (s *Session) Reference() *Kernel {
	return &Kernel{session: s, fields: "kernel=reference", vendor: true}
}

// Library is the same call into the built library. forwards says that it will hand this problem to cuBLAS.
func (s *Session) Library(forwards bool) *Kernel {
	return &Kernel{session: s, fields: "kernel=library", vendor: forwards}
}

// EmulatingLibrary is Library on a problem that it builds from narrower pieces.
func (s *Session) EmulatingLibrary() *Kernel {
	return &Kernel{session: s, fields: "kernel=library", emulates: true}
}

// Baseline is the same call into an earlier library.
func (s *Session) Baseline() *Kernel {
	return &Kernel{session: s, fields: "kernel=baseline", vendor: true}
}

// Plan is a candidate, whose kernel must have been built.
func (s *Session) Plan(plan kernel.Plan) *Kernel { return s.PlanFor(s.Problem().Problem, plan) }

// PlanFor is Plan with the kernel of another problem, whose region must hold the session's.
func (s *Session) PlanFor(problem gemm.Problem, plan kernel.Plan) *Kernel {
	g := s.Generator
	var code, pad string
	if plan.Generated() {
		code = g.Name(g.Unit(problem, plan))
	}
	if plan.Pad {
		pad = g.Name(g.Pad())
	}
	fields := fmt.Sprintf("kernel=plan code=%s pad=%s numbers=%s", code, pad, harness.List(plan.Numbers(problem)))
	return &Kernel{session: s, isPlan: true, emulates: plan.Emulates(), fields: fields}
}

// Calibrate times the reference, once. Every kernel's graphs then have the same number of calls.
func (s *Session) Calibrate(ctx context.Context) error {
	if s.callSeconds > 0 {
		return nil
	}
	answer, err := s.Load(ctx)
	if err != nil {
		return err
	}
	s.longestGraph = mostCalls
	if p := s.Problem(); p.Routine != "" {
		s.longestGraph = max(1, mostCalls/int(p.Batch)) // Each member is a launch.
	}
	if sets := int(answer[0]); s.Problem().Drifts {
		s.longestGraph = min(s.longestGraph, sets) // Each call needs a result of its own.
	}
	timeGraph := func(calls int) (float64, error) {
		return s.Number(ctx, s.calibrationLimit, fmt.Sprintf("hot calls=%d %s", calls, s.Reference().fields))
	}
	s.callSeconds, err = timeGraph(1)
	// One short call is mostly the graph's own launch.
	if err == nil && s.callSeconds < 100e-6 {
		s.callSeconds, err = timeGraph(min(16, s.longestGraph))
	}
	return err
}

func (s *Session) calls(length time.Duration, least, most int) int {
	return min(most, max(least, int(math.Ceil(length.Seconds()/s.callSeconds))))
}

// limit leaves room for a candidate that is a hundred times slower than the reference.
func (s *Session) limit(calls int) time.Duration {
	return s.Grace + time.Duration(100*float64(calls+2)*s.callSeconds*float64(time.Second))
}

func (k *Kernel) time(ctx context.Context, command string, length time.Duration, least int) (float64, error) {
	s := k.session
	if err := s.Calibrate(ctx); err != nil {
		return 0, err
	}
	if s.callSeconds > length.Seconds() {
		least = (least + 1) / 2 // Long calls need fewer.
	}
	calls := s.calls(length, least, s.longestGraph)
	return s.Number(ctx, s.limit(calls), fmt.Sprintf("%s calls=%d %s", command, calls, k.fields))
}

// Timing says how Hot times, for the reports.
const Timing = "another kernel between calls"

// Hot times a graph that lasts about so long, on operands that are not in the cache. An empty kernel follows each call,
// as other kernels do in a program, so that no call overlaps the next. The time includes that kernel's.
func (k *Kernel) Hot(length time.Duration) measure.Timer {
	return func(ctx context.Context) (float64, error) { return k.time(ctx, "apart", length, 2) }
}

// Cold is a short Hot, whose calls already come alone and with cold caches.
func (k *Kernel) Cold(ctx context.Context) (float64, error) { return k.Hot(shortSample)(ctx) }

// BackToBack times a short graph of calls with nothing between them, so that each may overlap the end of the one before.
func (k *Kernel) BackToBack(ctx context.Context) (float64, error) {
	return k.time(ctx, "hot", shortSample, 2)
}

// Host times how long a call outside a graph keeps its caller.
func (k *Kernel) Host(ctx context.Context) (float64, error) {
	return k.time(ctx, "host", hostSample, 9)
}

// Run makes one call, and looks at nothing but its status.
func (k *Kernel) Run(ctx context.Context) error {
	_, err := k.session.Number(ctx, k.session.SetupLimit, "run "+k.fields)
	return err
}

// Check runs the kernel once, and inspects the result, the memory around it and the inputs. One that emulates f32
// runs again, with Inf and NaN in A and B.
func (k *Kernel) Check(ctx context.Context) error {
	_, err := k.Accuracy(ctx)
	return err
}

// Accuracy is Check, and tells how near the result came to failing.
func (k *Kernel) Accuracy(ctx context.Context) (backend.Accuracy, error) {
	accuracy, err := k.checkOnce(ctx, signedData)
	// With alpha 0, A and B need not be read.
	if err == nil && k.emulates && k.session.Problem().Checked.Alpha != 0 {
		_, err = k.checkOnce(ctx, notFiniteData)
	}
	if err != nil || !k.isPlan || !k.session.Problem().Pointers {
		return accuracy, err
	}
	return accuracy, k.checkMisaligned(ctx)
}

func (k *Kernel) checkOnce(ctx context.Context, d data) (backend.Accuracy, error) {
	s := k.session
	if err := s.useData(ctx, d); err != nil {
		return backend.Accuracy{}, err
	}
	return s.Check(ctx, k.fields, s.limit(1)+slowestTime(s.Problem()), bound(s.Problem(), k.vendor))
}

// checkMisaligned runs a batch of pointers whose members are aligned only on an element. The library cannot see those
// addresses, so a plan must take any. The library itself is spared this, since cuBLAS may fault on a call that it passes on.
func (k *Kernel) checkMisaligned(ctx context.Context) error {
	s := k.session
	defer s.setOperands(s.Problem(), s.memory)
	s.setOperands(s.Problem().WithMembersAt(1), memory{mostSets: 1})
	_, err := k.checkOnce(ctx, signedData)
	return err
}
