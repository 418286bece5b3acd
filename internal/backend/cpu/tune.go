package cpu

import (
	"context"
	"maps"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// Preview implements backend.Backend.
func (b *Backend) Preview(r backend.TuneRequest) ([]string, error) {
	r.Logged = b.settleThreads(r.Logged)
	return b.Core.Preview(r)
}

// Tune implements backend.Backend.
func (b *Backend) Tune(ctx context.Context, r backend.TuneRequest) (backend.Tuning, error) {
	r.Logged = b.settleThreads(r.Logged)
	return b.Search(ctx, r, func(problems []gemm.Problem) (tuner.Device, error) {
		d, err := b.device(ctx, problems)
		if err != nil {
			return nil, err
		}
		return d, b.buildDrivers(ctx, problems)
	})
}

// Fit implements native.Hardware.
func (b *Backend) Fit(j gemm.Job, c search.Candidate) (kernel.Plan, error) {
	plan, err := b.guide(j).Fit(c)
	plan.BLASThreads = j.RecordedThreads
	return plan, err
}

// buildDrivers builds what every candidate needs before the clock starts. A compiler that cannot is an error here,
// not a long list of failed candidates.
func (b *Backend) buildDrivers(ctx context.Context, problems []gemm.Problem) error {
	units, seen := map[string]cc.Unit{}, map[gemm.Kind]bool{}
	for _, p := range problems {
		if driver := (gemm.Kind{Routine: p.Routine, AType: p.AType}); !seen[driver] {
			seen[driver] = true
			maps.Copy(units, b.generator.Generate(p, kernel.Default(b.machine.ISA, p.Kind, b.Threads)).Units)
		}
	}
	return b.generator.Loadable(ctx, units)
}
