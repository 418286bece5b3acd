package cpu

import (
	"context"
	"strings"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// OpenBLAS starts threads above the first volume, and leaves its kernels for small matrices above the second.
var openBLASSwitches = []float64{1 << 18, 100 * 100 * 100}

// FitRegion implements native.Hardware.
func (b *Backend) FitRegion(j gemm.Job, c search.Candidate) (kernel.Plan, error) {
	plan, err := b.guide(j).FitRegion(c)
	plan.BLASThreads = j.RecordedThreads
	return plan, err
}

// SwitchVolumes implements tuner.RegionDevice.
func (d device) SwitchVolumes() []float64 {
	if strings.HasPrefix(d.blas.Description, "OpenBLAS") {
		return openBLASSwitches
	}
	return nil
}

// OpenInRegion implements tuner.RegionDevice.
func (d device) OpenInRegion(ctx context.Context, job, centre gemm.Job) (tuner.Bench, error) {
	b, err := d.open(ctx, job)
	return regionBench{b, centre}, err
}

// regionBench runs the plan of a region, just as the library will.
type regionBench struct {
	*bench
	centre gemm.Job
}

func (b regionBench) Prepare(ctx context.Context, c search.Candidate) (tuner.Kernel, error) {
	plan, err := b.device.FitRegion(b.centre, c)
	if err == nil {
		only := gemm.Bounds{Low: b.job.Sizes(), High: b.job.Sizes()}
		err = b.device.Admit(b.centre.Problem, &only, plan)
	}
	if err != nil {
		return nil, &search.Failure{Kind: search.Refused, Reason: err.Error()}
	}
	return b.load(ctx, plan)
}
