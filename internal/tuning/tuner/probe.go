package tuner

import (
	"context"
	"errors"
	"time"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/budget"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// probeLimit is about the longest that one probe is timed for.
	probeLimit = 150 * time.Millisecond
	// maxCheckedSetup bounds the probes past the centre's size whose results are checked. Larger ones only repeat the
	// blocks and edges that the smaller ones have.
	maxCheckedSetup = 200 * time.Millisecond
	// clearGain is a speed-up that is worth more pairs to prove.
	clearGain = 1.05
	// regionMargin is what a probe must gain besides. The library takes longer to find a region than the worker its one
	// entry, and a size between the probes may need a tile more.
	regionMargin = 20 * time.Nanosecond
)

var errMustNarrow = errors.New("a probe lost, so the borders must move in")

// prober times a winner's general kernel on sizes around it.
type prober struct {
	device RegionDevice
	task   *taskState
	widest gemm.Region
	// speedups are by problem. Several sizes can come to one, since they are clamped and aligned.
	speedups map[gemm.Problem]measure.Interval
	// Until mayNarrow is set, any new probe after one that lost gives errMustNarrow.
	mayNarrow, hasLost bool
	// A probe that would take over limit counts as lost.
	limit time.Duration
}

func newProber(device RegionDevice, task *taskState) *prober {
	p := &prober{device: device, task: task, widest: task.DefaultRegion(), speedups: map[gemm.Problem]measure.Interval{}}
	if limiter, ok := device.(RegionLimiter); ok {
		p.widest.Bounds = limiter.WidestBounds(task.Job, task.Winner.Candidate)
	}
	return p
}

// withinReach narrows bounds to the sizes that the routine has and that the kernel can be launched on.
func (p *prober) withinReach(b gemm.Bounds) gemm.Bounds {
	b = b.For(p.task.Routine)
	b.Low, b.High = p.widest.Clamp(b.Low), p.widest.Clamp(b.High)
	b.SameAlignment = p.widest.SameAlignment
	return b
}

// probe is a border.Probe.
func (p *prober) probe(ctx context.Context, sizes gemm.Sizes, alignedLD bool) (none measure.Interval, err error) {
	centre, job := p.task, p.task.Job
	job.Problem = p.widest.At(p.widest.Clamp(sizes))
	if alignedLD {
		job.Problem = withAlignedLD(job.Problem)
	}
	if s, known := p.speedups[job.Problem]; known {
		return s, nil
	} else if p.hasLost && !p.mayNarrow {
		return none, errMustNarrow
	}
	e := p.device.Estimate(job)
	call := duration(centre.Seconds * centre.Winner.Speedup.Median * job.Flops() / centre.Flops())
	if e.Refusal != "" || e.Setup+budget.MinCalls*call > p.limit {
		return none, nil
	}
	isCentre := sizes == centre.Sizes() && !alignedLD
	check := isCentre || job.Flops() < centre.Flops() || e.Setup <= maxCheckedSetup
	s, err := p.timeOnNewBench(ctx, job, check, isCentre)
	// A disturbance can outlast a probe. It must not cost the whole region, nor a border where a clear gain was only unproven.
	if err == nil && !s.Wins() && (isCentre || s.Median >= clearGain) {
		s, err = p.timeOnNewBench(ctx, job, check, isCentre)
	}
	if cannotBeTimed(err) {
		s, err = none, nil
	}
	p.speedups[job.Problem] = s
	p.hasLost = p.hasLost || !s.Wins()
	return s, err
}

func (p *prober) timeOnNewBench(ctx context.Context, job gemm.Job, check, coldToo bool) (measure.Interval, error) {
	bench, err := p.device.OpenInRegion(ctx, job, p.task.Job)
	if err != nil {
		return measure.Interval{}, err
	}
	defer bench.Close()
	return probeOn(ctx, bench, p.task.Winner.Candidate, check, coldToo)
}

// cannotBeTimed reports whether the kernel refused a size or the reference failed on it. That only moves a border in.
func cannotBeTimed(err error) bool {
	failure, failed := errors.AsType[*search.Failure](err)
	return failed && failure.Kind == search.Refused || errors.As(err, new(rivalError))
}

// probeOn times a candidate against the reference, and checks it where it wins and check is set. The speed-up is zero
// where coldToo is set and it loses with cold caches or in the host's time.
func probeOn(ctx context.Context, bench Bench, candidate search.Candidate, check, coldToo bool) (none measure.Interval, err error) {
	kernel, err := bench.Prepare(ctx, candidate)
	if err != nil {
		return none, err
	}
	hot, err := measure.Compare(ctx, referenceTimer(bench.Reference().Hot(confirmSample)), withRegionMargin(kernel.Hot(confirmSample)), untilDecided)
	if err != nil {
		return none, err
	} else if !hot.Speedup().Wins() {
		return hot.Speedup(), nil
	}
	call := duration(measure.Median(hot.Old))
	if used, timed, err := speedupWithRewrites(ctx, bench.Reference(), kernel, call, confirmSample, untilDecided); err != nil || timed && !used.Wins() {
		return used, err
	} else if !check {
		return hot.Speedup(), nil
	}
	if err := kernel.Check(ctx); err != nil {
		return none, err
	}
	if coldToo {
		loss, err := coldOrHostLoss(ctx, bench.Reference(), kernel, call, measure.Precise(0.05, probeLimit))
		if err != nil || loss != "" {
			return none, err
		}
	}
	return hot.Speedup(), nil
}

func withRegionMargin(timer measure.Timer) measure.Timer {
	return func(ctx context.Context) (float64, error) {
		seconds, err := timer(ctx)
		return seconds + regionMargin.Seconds(), err
	}
}

// untilDecided ends a probe at a clear gain or loss. A likely gain gets more pairs however long a call is, since among
// few, one disturbed pair spoils the interval and would cost the region a border.
func untilDecided(p measure.Pairs, elapsed time.Duration) bool {
	const maxPairs = 5 * measure.MinPairs
	s := p.Speedup()
	switch {
	case s.Loses() || s.Wins() && s.Low >= clearGain:
		return true
	case !s.Wins() && s.Median >= clearGain && p.Len() < maxPairs:
		return false
	}
	return measure.Precise(0.02, probeLimit)(p, elapsed)
}

// withAlignedLD rounds the leading dimensions up to powers of two, of at least twice gemm.AlignedLD.
func withAlignedLD(p gemm.Problem) gemm.Problem {
	p = p.Packed()
	for _, ld := range []*int64{&p.LDA, &p.LDB, &p.LDC, &p.LDD} {
		*ld = min(max(2*gemm.AlignedLD, int64(2)<<gemm.Octave(max(1, *ld-1))), gemm.MaxDimension)
	}
	p.StrideA, p.StrideB, p.StrideC, p.StrideD = gemm.Omitted, gemm.Omitted, gemm.Omitted, gemm.Omitted
	return p.Normal()
}
