package worker

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/tuning/measure"
)

// Kernel is one way to compute a session's problem.
type Kernel struct {
	session *Session
	fields  string
	limit   time.Duration
}

// BLAS is the reference.
func (s *Session) BLAS() *Kernel {
	return &Kernel{s, "kernel=reference", blasLimitFactor * s.setup.Limit}
}

// Library is the built library. forwards says that it will hand this problem to the BLAS.
func (s *Session) Library(forwards bool) *Kernel {
	k := &Kernel{s, "kernel=library", s.setup.Limit}
	if forwards {
		k.limit *= blasLimitFactor
	}
	return k
}

// Baseline is an earlier library, which may hand any problem to the BLAS.
func (s *Session) Baseline() *Kernel {
	return &Kernel{s, "kernel=baseline", blasLimitFactor * s.setup.Limit}
}

// Plan is a candidate, whose kernels must be loadable.
func (s *Session) Plan(plan shim.Plan) *Kernel {
	var tiles []string
	for _, tile := range plan.Tiles {
		tiles = append(tiles, cmp.Or(tile, "-"))
	}
	fields := fmt.Sprintf("kernel=plan driver=%s params=%s tiles=%s", plan.Driver, harness.List(plan.Params), strings.Join(tiles, ","))
	return &Kernel{s, fields, s.setup.Limit}
}

// bound is the one that every result on the CPU is held to.
func bound(p harness.Problem) harness.Bound {
	if !p.Random {
		return p.WorstCase()
	}
	// Rounding errors add up like a random walk; the worst case, one for each term, would let a lower precision through.
	roundings := 8 + min(p.Terms(), 4*math.Sqrt(p.Terms()))
	result := p.CType.Info()
	leastSubnormal := 2 * result.Roundoff * result.MinNormal
	return harness.Bound{Summing: roundings * p.AType.Info().Accumulator.Info().Roundoff, Storing: result.Roundoff, Floor: leastSubnormal}
}

// Check runs the kernel once on fresh data, and inspects the result, the memory around it and the inputs.
func (k *Kernel) Check(ctx context.Context) error {
	_, err := k.Accuracy(ctx)
	return err
}

// Accuracy is Check, and tells how near the result came to failing.
func (k *Kernel) Accuracy(ctx context.Context) (backend.Accuracy, error) {
	return k.session.Check(ctx, k.fields, k.limit, bound(k.session.Problem()))
}

// Hot times back-to-back calls that last at least so long, after a warm-up.
func (k *Kernel) Hot(length time.Duration) measure.Timer {
	command := fmt.Sprintf("hot seconds=%g %s", length.Seconds(), k.fields)
	return func(ctx context.Context) (float64, error) { return k.session.Number(ctx, k.limit, command) }
}

// WithRewrites is Hot, but the calling thread rewrites the operands after each call, and that time counts 1 + surcharge times.
func (k *Kernel) WithRewrites(length time.Duration, surcharge float64) measure.Timer {
	command := fmt.Sprintf("rewriting seconds=%g surcharge=%g %s", length.Seconds(), surcharge, k.fields)
	return func(ctx context.Context) (float64, error) { return k.session.Number(ctx, k.limit, command) }
}

// Cold times one call with the operands out of every cache and our threads asleep.
func (k *Kernel) Cold(ctx context.Context) (float64, error) {
	return k.session.Number(ctx, k.limit, "cold "+k.fields)
}
