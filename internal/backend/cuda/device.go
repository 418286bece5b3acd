package cuda

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// surveyTime is the most that the survey spends on one of cuBLASLt's algorithms.
const surveyTime = 40 * time.Millisecond

// device is the back end as the tuner sees it.
type device struct {
	gpu     gpu.GPU
	session *worker.Session
	builds  *builds
}

// Guide implements tuner.Device.
func (d device) Guide(j gemm.Job) search.Guide { return kernel.Guide{GPU: d.gpu, Problem: j.Problem} }

// Estimate implements tuner.Device.
func (d device) Estimate(j gemm.Job) tuner.Estimate { return estimate(d.gpu, j.Problem) }

func estimate(g gpu.GPU, p gemm.Problem) tuner.Estimate {
	// One set to check on and one to time on, and the product in f64.
	if need := 2*p.Bytes() + 8*float64(p.M)*float64(p.N)*float64(p.Batch); need > 0.9*float64(g.Memory) {
		return tuner.Estimate{Refusal: fmt.Sprintf("too big for the GPU's memory: it needs %s", humanize.SIWithDigits(need, 1, "B"))}
	}
	seconds := func(s float64) time.Duration { return time.Duration(min(s, 1e6) * float64(time.Second)) }
	wide, _ := g.Peak(gemm.Kind{AType: gemm.F64})
	return tuner.Estimate{Call: seconds(5e-6 + 1.5*g.Roofline(p)), Setup: seconds(0.2 + p.Flops()/(0.1*wide) + 40*p.Bytes()/g.Bandwidth)}
}

// peakGFlops is 0 where it is unknown.
func peakGFlops(g gpu.GPU, k gemm.Kind) float64 {
	if flops, known := g.Peak(k); known {
		return flops / 1e9
	}
	return 0
}

// Open implements tuner.Device.
func (d device) Open(_ context.Context, job gemm.Job) (tuner.Bench, error) {
	d.session.Use(job)
	return d.benchFor(job), nil
}

func (d device) benchFor(job gemm.Job) *bench {
	return &bench{device: d, guide: kernel.Guide{GPU: d.gpu, Problem: job.Problem}, job: job, best: 1}
}

// bench implements tuner.Screener.
type bench struct {
	device
	// guide is for the problem that plans are made for: the job, or the centre of a region that holds it.
	guide kernel.Guide
	job   gemm.Job
	// best is the highest speed-up of the screening.
	best float64
}

func (b *bench) Reference() tuner.Kernel { return b.session.Reference() }

func (b *bench) Close() {}

func (b *bench) FreeBuildSlots() int { return b.builds.room() }

func (b *bench) DeviceSeeds(ctx context.Context) ([]search.Candidate, error) {
	heuristics, others, err := b.session.Survey(ctx, surveyTime)
	seeds := b.guide.DeviceSeeds(heuristics, others, false)
	padded := kernel.Plan{Family: kernel.Lt, Pad: true}
	if err != nil || padded.Check(b.job.Problem, b.gpu) != nil {
		return seeds, err
	}
	// cuBLASLt offers other algorithms for the copies.
	b.session.Use(aligned(b.job, padded.Layout(b.job.Problem)))
	defer b.session.Use(b.job)
	heuristics, _, err = b.session.Survey(ctx, 0)
	return append(b.guide.DeviceSeeds(heuristics, nil, true), seeds...), err
}

// aligned is a job with its operands as padding leaves them, as far as alignment goes.
func aligned(j gemm.Job, l kernel.Layout) gemm.Job {
	pad := func(x gemm.Matrix) (ld, stride int64) {
		ld = (x.Rows + 63) / 64 * 64
		return ld, min(x.Stride, 1) * ld * x.Cols
	}
	if l.A.Padded {
		j.LDA, j.StrideA = pad(j.A())
	}
	if l.B.Padded {
		j.LDB, j.StrideB = pad(j.B())
	}
	return j
}

// pending is a candidate on its way to the worker.
type pending struct {
	index int
	plan  kernel.Plan
	// build is nil for cuBLASLt.
	build *build
}

func (b *bench) begin(c search.Candidate) (p pending, err error) {
	p.plan, err = b.guide.Fit(c)
	if err == nil && p.plan.Generated() {
		p.build = b.builds.start(b.builds.generator.Unit(b.guide.Problem, p.plan))
	}
	return p, err
}

func (b *bench) Prepare(ctx context.Context, c search.Candidate) (tuner.Kernel, error) {
	p, err := b.begin(c)
	if p.build != nil {
		select {
		case <-p.build.done:
			err = p.build.err
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	k := b.session.PlanFor(b.guide.Problem, p.plan)
	if p.plan.Emulates() {
		return emulatingKernel{k}, err
	}
	return k, err
}
