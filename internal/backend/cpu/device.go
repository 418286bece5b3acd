package cpu

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// minLimit is the time that any request to the worker may take.
const minLimit = 3 * time.Second

// device is the back end as the tuner sees it.
type device struct {
	*Backend
	// memory is the most that a problem may take.
	memory float64
	// baseline is the path of an earlier libgemmtune.so, or "".
	baseline string
}

// accumulator is the real type that the multiply-adds have.
func accumulator(t gemm.DType) gemm.DType { return t.Info().Accumulator.Info().Real }

// device builds the worker, and measures the peak for each accumulator that the problems use.
func (b *Backend) device(ctx context.Context, problems []gemm.Problem) (device, error) {
	d := device{Backend: b}
	var err error
	if d.memory, err = harness.HostMemory(ctx); err != nil {
		return d, err
	}
	program, err := worker.Build(ctx, b.generator.Compiler)
	if err != nil {
		return d, err
	}
	b.command = []string{program}
	for _, p := range problems {
		if t := accumulator(p.AType); b.peaks[t] == 0 {
			if b.peaks[t], err = d.peak(ctx, t); err != nil {
				return d, err
			}
		}
	}
	return d, nil
}

func (d device) peak(ctx context.Context, t gemm.DType) (float64, error) {
	// The peak is the machine's, whatever --isa holds the kernels to.
	best, err := kernel.FindISA("")
	if err != nil {
		return 0, err
	}
	generator := kernel.Generator{Compiler: d.generator.Compiler, ISA: best}
	code := generator.GeneratePeak(t)
	if err := generator.Loadable(ctx, code.Units); err != nil {
		return 0, err
	}
	one := gemm.Problem{Kind: gemm.Kind{AType: t, BType: t, CType: t, ComputeType: t, TransA: gemm.NoTrans, TransB: gemm.NoTrans}, M: 1, N: 1, K: 1, Batch: 1}.Normal()
	setup := worker.Setup{Command: d.command, Kernels: generator.Compiler.Dir, Threads: d.Threads, Limit: minLimit}
	session := worker.NewSession(setup, gemm.Job{Problem: one})
	defer session.Close()
	flops, err := session.Peak(ctx, code.Driver)
	return flops / 1e9, err
}

func (d device) setup(job gemm.Job) worker.Setup {
	e := d.Estimate(job)
	return worker.Setup{
		Command: d.command, Kernels: d.generator.Compiler.Dir, BLAS: d.blas.Name, Settings: d.blas.Settings, Library: d.LibraryPath(),
		NarrowRoutine: d.blas.NarrowRoutine(job.Kind), Threads: d.threadsOf(job), Initialization: d.Initialization, Baseline: d.baseline,
		// Room for the worst candidate on one thread of a busy machine.
		Limit: minLimit + 10*e.Setup + time.Duration(20*d.threadsOf(job))*e.Call,
	}
}

// Guide implements tuner.Device.
func (d device) Guide(j gemm.Job) search.Guide { return d.guide(j) }

// Estimate implements tuner.Device. The rates are those of a modest machine.
func (d device) Estimate(j gemm.Job) tuner.Estimate {
	p := j.Problem
	if need := p.Bytes() + worker.CheckBytes(p.M, p.N, p.K, p.Batch); need > d.memory {
		refusal := fmt.Sprintf("too big for the memory, of which a problem may take %s", humanize.SIWithDigits(d.memory, 1, "B"))
		return tuner.Estimate{Refusal: refusal, Shortage: harness.FitsIdleHost(need)}
	}
	seconds := func(s float64) time.Duration { return time.Duration(min(s, 1e6) * float64(time.Second)) }
	m, n, k, batch := float64(p.M), float64(p.N), float64(p.K), float64(p.Batch)
	return tuner.Estimate{
		Call:  seconds(p.Flops()/(0.6e9*max(1, d.peakOf(j))) + batch*(m*k+k*n+m*n)*float64(p.AType.Size())/20e9),
		Setup: seconds(p.Bytes()/1e9 + batch*(6*(m*k+k*n)+15*m*n+m*k*n/200)/1e9),
	}
}

// Open implements tuner.Device.
func (d device) Open(ctx context.Context, job gemm.Job) (tuner.Bench, error) { return d.open(ctx, job) }

func (d device) open(ctx context.Context, job gemm.Job) (*bench, error) {
	b := &bench{device: d, job: job, Session: worker.NewSession(d.setup(job), job)}
	if d.hasBLAS(job.Kind) {
		b.reference = b.BLAS()
		return b, nil
	}
	code := d.generator.Generate(job.Problem, kernel.Default(d.machine.ISA, job.Kind, d.Threads))
	b.reference = b.Plan(code.Plan)
	return b, d.generator.Loadable(ctx, code.Units)
}

type bench struct {
	*worker.Session
	device    device
	job       gemm.Job
	reference *worker.Kernel
}

func (b *bench) Reference() tuner.Kernel { return b.reference }

func (b *bench) Prepare(ctx context.Context, c search.Candidate) (tuner.Kernel, error) {
	plan, err := b.device.guide(b.job).Fit(c)
	if err != nil {
		return nil, err
	}
	return b.load(ctx, plan)
}

// load builds the kernels that a plan needs for the bench's problem.
func (b *bench) load(ctx context.Context, plan kernel.Plan) (tuner.Kernel, error) {
	code := b.device.generator.Generate(b.job.Problem, plan)
	err := b.device.generator.Loadable(ctx, code.Units)
	if refused := new(cc.Error); errors.As(err, &refused) {
		return nil, &search.Failure{Kind: search.NoCompile, Reason: refused.Output}
	}
	if plan.Threads == 1 && !b.job.Routine.IsBatch() {
		return b.Plan(code.Plan), err
	}
	return threadedKernel{b.Plan(code.Plan), b.device.threadsOf(b.job)}, err
}

// threadedKernel implements tuner.ThreadedKernel.
type threadedKernel struct {
	*worker.Kernel
	threads int
}

// A program may favour the part of the operands that the reference leaves in the caller's cache, as LU does the next panel.
// The kernel leaves another part there, so it pays for moving one thread's share once more.
func (k threadedKernel) TimersWithRewrites(rival tuner.Kernel, length time.Duration) (rivals, own measure.Timer) {
	return rival.(*worker.Kernel).WithRewrites(length, 0), k.WithRewrites(length, 1/float64(k.threads))
}
