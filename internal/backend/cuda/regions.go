package cuda

import (
	"context"
	"errors"
	"fmt"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

var (
	_ native.Hardware[kernel.Plan] = (*Backend)(nil)
	_ tuner.RegionDevice           = device{}
	_ tuner.RegionLimiter          = device{}
	_ tuner.OverlappingKernel      = (*worker.Kernel)(nil)
)

// FitRegion implements native.Hardware. Every kernel takes its sizes at run time, so the winner's own serves.
func (b *Backend) FitRegion(j gemm.Job, c search.Candidate) (kernel.Plan, error) { return b.Fit(j, c) }

// SwitchVolumes implements tuner.RegionDevice. cuBLAS's choice follows no such rule.
func (d device) SwitchVolumes() []float64 { return nil }

// WidestBounds implements tuner.RegionLimiter.
func (d device) WidestBounds(centre gemm.Job, c search.Candidate) gemm.Bounds {
	plan, err := kernel.Guide{GPU: d.gpu, Problem: centre.Problem}.Fit(c)
	if err != nil {
		return gemm.Bounds{Low: centre.Sizes(), High: centre.Sizes(), SameAlignment: true}
	}
	return plan.WidestBounds(centre.Problem, d.gpu)
}

// OpenInRegion implements tuner.RegionDevice.
func (d device) OpenInRegion(_ context.Context, job, centre gemm.Job) (tuner.Bench, error) {
	d.session.Use(job)
	b := d.benchFor(job)
	b.guide.Problem = centre.Problem
	return regionBench{b, centre}, nil
}

// regionBench launches the centre's kernel on its job, just as the library will.
type regionBench struct {
	*bench
	centre gemm.Job
}

func (b regionBench) Prepare(ctx context.Context, c search.Candidate) (tuner.Kernel, error) {
	widest := gemm.Region{Centre: b.centre.Problem, Bounds: b.WidestBounds(b.centre, c)}
	if !widest.Holds(b.job.Problem) {
		return nil, &search.Failure{Kind: search.Refused, Reason: "it was built for other sizes or another alignment"}
	}
	k, err := b.bench.Prepare(ctx, c)
	emulating, emulates := k.(emulatingKernel)
	if err != nil || !emulates {
		return k, err
	}
	// cuBLAS's error changes with the sizes, so every probe is checked. Where ours is larger, the border moves in.
	err = k.Check(ctx)
	if failure, failed := errors.AsType[*search.Failure](err); failed && failure.Kind == native.Inaccurate {
		return nil, &search.Failure{Kind: search.Refused, Reason: failure.Reason}
	}
	return checkedKernel(emulating), err
}

// checkedKernel has passed its check on the bench's job.
type checkedKernel struct{ *worker.Kernel }

func (checkedKernel) Check(context.Context) error { return nil }

// dropRefused takes back what a tuning says of the sizes that a region holds and cuBLASLt then refuses, since the
// library will hand those to cuBLAS.
func (b *Backend) dropRefused(ctx context.Context, s *worker.Session, tuning backend.Tuning) error {
	logic := native.Logic[kernel.Plan]{}
	for _, name := range tuning.Logic {
		file, _, err := native.ReadLogic(b.Work.Path(name), b.Target().Architecture, b.Admit, b.ParseSpace)
		if err != nil {
			return err
		}
		logic.Add(file)
	}
	for i := range tuning.Outcomes {
		o := &tuning.Outcomes[i]
		if o.Centre != nil {
			refused, err := regionRefuses(ctx, s, logic, *o.Centre, o.Job)
			if err != nil {
				return err
			}
			if refused {
				o.Reason = fmt.Sprintf("it was not searched, and cuBLASLt refuses it the algorithm of %s; a larger --budget searches it", *o.Centre)
				o.Status, o.Solution, o.Centre = gemm.Skipped, "", nil
			}
		}
		for j, r := range o.Regions {
			if r.Sample == nil {
				continue
			}
			refused, err := regionRefuses(ctx, s, logic, r.Centre, *r.Sample)
			if err != nil {
				return err
			}
			if refused {
				o.Regions[j].Sample = nil
			}
		}
	}
	return nil
}

// regionRefuses asks cuBLASLt, where the region is one of its algorithms. Any other failure is left for validate to find.
func regionRefuses(ctx context.Context, s *worker.Session, logic native.Logic[kernel.Plan], centre gemm.Problem, job gemm.Job) (bool, error) {
	region := logic[centre.Kind][centre].Region
	if region == nil || region.Plan.Generated() {
		return false, nil
	}
	s.UseOnce(job)
	err := s.PlanFor(centre, region.Plan).Run(ctx)
	if failure, failed := errors.AsType[*search.Failure](err); failed {
		return failure.Kind == search.Refused, nil
	}
	return false, err
}
