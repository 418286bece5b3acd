// Package tuner is gemmtune's own tuner: it times candidates, confirms winners against the reference and keeps a
// result file for each problem.
//
// It knows no hardware: a back end supplies a Device. Package budget says how long each problem is searched.
package tuner

import (
	"context"
	"time"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// Device runs candidates. A *search.Failure from it, a Bench or a Kernel costs only the candidate, and
// fault.ErrNoMemory leaves the problem for the next run. Any other error ends the run.
type Device interface {
	Guide(gemm.Job) search.Guide
	Estimate(gemm.Job) Estimate
	Open(context.Context, gemm.Job) (Bench, error)
}

// RegionDevice is a Device with general kernels, which take their sizes and leading dimensions at run time.
type RegionDevice interface {
	Device
	// OpenInRegion is Open, but the bench prepares a candidate's general kernel for the region around centre. Where
	// that cannot run the job, Prepare gives a failure of the kind search.Refused.
	OpenInRegion(ctx context.Context, job, centre gemm.Job) (Bench, error)
	// SwitchVolumes are the values of m·n·k at which the reference is known to change kernels.
	SwitchVolumes() []float64
}

// RegionLimiter is a RegionDevice whose general kernels cannot all reach the default bounds.
type RegionLimiter interface {
	// WidestBounds are those within which a candidate for centre can be launched.
	WidestBounds(centre gemm.Job, c search.Candidate) gemm.Bounds
}

// Estimate is a guess at a problem's cost, made without running it.
type Estimate struct {
	// Call is the time of one call, and Setup that of making and checking the data.
	Call, Setup time.Duration
	// Refusal says why the problem cannot run here, or is "".
	Refusal string
	// Shortage marks a refusal for memory that the machine has, but that is not free now.
	Shortage bool
}

// Bench is one problem's buffers, on which kernels take turns.
type Bench interface {
	// Reference is what the user has without tuning.
	Reference() Kernel
	// Prepare builds a candidate that the guide accepted.
	Prepare(context.Context, search.Candidate) (Kernel, error)
	Close()
}

// Kernel is one way to compute a bench's problem.
type Kernel interface {
	// Check fails if the result is wrong.
	Check(context.Context) error
	// Hot times back-to-back calls that last at least so long.
	Hot(length time.Duration) measure.Timer
	// Cold times a call that comes alone: with cold caches, and with no call before it to overlap.
	Cold(context.Context) (float64, error)
}

// AsyncKernel is a Kernel whose calls return before the work is done.
type AsyncKernel interface {
	// Host times how long a call blocks its caller.
	Host(context.Context) (float64, error)
}

// ThreadedKernel is a Kernel that spreads the operands over the caches of several cores. Back to back they stay there,
// but a program that works on them between its calls pays for moving them both ways.
type ThreadedKernel interface {
	// TimersWithRewrites time a rival and the kernel, each with the caller's rewriting of the operands after a call.
	// The rival is of the same bench, and no ThreadedKernel.
	TimersWithRewrites(rival Kernel, length time.Duration) (rivals, own measure.Timer)
}

// Task is a problem and the space to search for it.
type Task struct {
	gemm.Job
	Space search.Space
	// VariantOf is set where the problem is not in the log, but is searched for the region around it. It is a
	// logged problem.
	VariantOf gemm.Problem
	// Asked marks a variant that the user asked for. Others get only the time that the logged problems leave.
	Asked bool
	// UpperHalf is set on a variant that is to take over the larger sizes of VariantOf's region, along this dimension.
	UpperHalf gemm.Dimension
	// SameAlignment is that of its region.
	SameAlignment bool
}

// DefaultRegion is the most that a winner for the task may serve.
func (t Task) DefaultRegion() gemm.Region {
	r := gemm.Region{Centre: t.Problem, Bounds: gemm.DefaultBounds(t.Problem)}
	r.SameAlignment = t.SameAlignment
	return r
}

// IsLogged reports whether the problem is one of the log's.
func (t Task) IsLogged() bool { return t.VariantOf == gemm.Problem{} }
