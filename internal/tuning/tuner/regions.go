package tuner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/border"
	"gemmtune/internal/tuning/budget"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// runWaves searches logged problems and probes a region around each winner. Where the budget is too small to search
// them all, one problem is searched for each group, and those that its region then leaves out form the next wave.
func (t *Tuner) runWaves(ctx context.Context, device RegionDevice, all []*taskState, isOpen map[*taskState]bool) error {
	waiting := all
	for wave := 0; wave < budget.Waves && len(waiting) > 0; wave++ {
		leaders, putOff := t.planWave(wave, waiting, all)
		var laterWaves time.Duration
		if wave < budget.Waves-1 && len(leaders) < len(waiting) {
			laterWaves = budget.LaterWaves(costs(putOff), time.Until(t.deadline))
			t.Log.Detailf("tune: searching %d of %d problems first; regions may serve the others", len(leaders), len(waiting))
		}
		queue := slices.DeleteFunc(slices.Clone(leaders), func(task *taskState) bool { return !isOpen[task] })
		t.reserve = laterWaves + budget.RegionReserve(costs(queue), time.Until(t.deadline)-laterWaves)
		if err := t.searchRounds(ctx, queue); err != nil {
			return err
		}
		t.reserve = laterWaves
		if err := t.regionRound(ctx, device, leaders); err != nil {
			return err
		}
		hadTurn, centres := setOf(leaders), t.centres(all)
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(task *taskState) bool {
			answered := task.leader.leavesReference() || servingCentre(task.Problem, centres) != nil
			return hadTurn[task] || answered && !task.searched()
		})
	}
	for _, task := range waiting {
		t.skip(task, budget.RanOut)
	}
	return nil
}

// planWave picks the waiting problems to search now, and those that will need a search in a later wave.
func (t *Tuner) planWave(wave int, waiting, all []*taskState) (leaders, putOff []*taskState) {
	if !t.budget().NeedsGroups(len(all)) {
		return waiting, nil
	}
	growth := 1.0
	if wave == 0 {
		growth = headroom
	}
	leaders = chooseLeaders(waiting, heavyShare*totalLogWeight(all), growth)
	if wave == budget.Waves-1 || !budget.AnyRecorded(costs(waiting)) {
		return leaders, nil
	}
	return splitOffLight(leaders, totalLogWeight(waiting))
}

func setOf(tasks []*taskState) map[*taskState]bool {
	set := map[*taskState]bool{}
	for _, task := range tasks {
		set[task] = true
	}
	return set
}

// regionRound probes the winners that have no region yet, heaviest first.
func (t *Tuner) regionRound(ctx context.Context, device RegionDevice, tasks []*taskState) error {
	queue := slices.DeleteFunc(slices.Clone(tasks), func(task *taskState) bool {
		return task.Winner == nil || task.Winner.Bounds != nil || task.Winner.Probed >= t.Budget
	})
	slices.SortStableFunc(queue, mostTimeFirst)
	for i, task := range queue {
		task.estimate = device.Estimate(task.Job)
		task.Winner.Probed = t.Budget
		task.Winner.NoRegion = fmt.Sprintf(string(budget.RanOut), t.Budget)
		if limit := budget.ProbeLimit(task.cost(), t.budgetLeft()); limit > 0 {
			if err := t.findRegion(ctx, device, task, limit); err != nil {
				return fmt.Errorf("%s: %w", task.Problem, err)
			}
		}
		task.keepHeldRegion()
		if err := t.save(task); err != nil {
			return err
		}
		if task.Winner.Bounds != nil {
			t.Log.Stepf("tune: region %d/%d %s: %s", i+1, len(queue), task.Problem, task.Winner.Bounds)
		}
	}
	return nil
}

// keepHeldRegion gives a reopened problem its earlier winner back, where that had a region and the new one has none.
func (task *taskState) keepHeldRegion() {
	held := task.Held
	heldFailed := func(trial search.Trial) bool { return held.is(trial) && trial.Failure != nil }
	if held != nil && held.Bounds != nil && task.Winner.Bounds == nil && !slices.ContainsFunc(task.Trials, heldFailed) {
		task.setWinner(&held.Winner, held.Seconds)
	}
}

// findRegion sets a winner's bounds, or the reason why it has none. A probe that would take over limit counts as lost.
func (t *Tuner) findRegion(ctx context.Context, device RegionDevice, task *taskState, limit time.Duration) error {
	winner, widest := task.Winner, task.DefaultRegion()
	if limiter, ok := device.(RegionLimiter); ok {
		widest.Bounds = limiter.WidestBounds(task.Job, winner.Candidate)
	}
	// Several probes can come to one problem, since sizes are clamped and aligned.
	speedups := map[gemm.Problem]measure.Interval{}
	probe := func(sizes gemm.Sizes, alignedLD bool) (measure.Interval, error) {
		job := task.Job
		job.Problem = widest.At(widest.Clamp(sizes))
		if alignedLD {
			job.Problem = withAlignedLD(job.Problem)
		}
		if s, known := speedups[job.Problem]; known {
			return s, nil
		}
		e := device.Estimate(job)
		call := duration(task.Seconds * winner.Speedup.Median * job.Flops() / task.Flops())
		if e.Refusal != "" || e.Setup+budget.MinCalls*call > limit {
			return measure.Interval{}, nil
		}
		bench, err := device.OpenInRegion(ctx, job, task.Job)
		if err != nil {
			return measure.Interval{}, err
		}
		defer bench.Close()
		speedups[job.Problem], err = probeOn(ctx, bench, winner.Candidate, untilDecided, sizes == task.Sizes() && !alignedLD)
		return speedups[job.Problem], err
	}
	bounds, found, err := border.Find(task.Sizes(), device.SwitchVolumes(), probe)
	bounds = bounds.For(task.Routine)
	switch failure, failed := errors.AsType[*search.Failure](err); {
	case failed: // A kernel that fails on one size is not trusted on any.
		winner.NoRegion = "its general kernel " + failure.Error()
	case err != nil:
		return err
	case found:
		bounds.Low, bounds.High = widest.Clamp(bounds.Low), widest.Clamp(bounds.High)
		bounds.SameAlignment = widest.SameAlignment
		winner.Bounds, winner.NoRegion = &bounds, ""
	default:
		winner.NoRegion = noGeneralGain
	}
	return nil
}

// untilDecided ends a probe at a clear gain or loss. A likely gain gets more pairs however long a call is, since among
// few, one disturbed pair spoils the interval and would cost the region a border.
func untilDecided(p measure.Pairs, elapsed time.Duration) bool {
	const clearGain, maxPairs = 1.05, 5 * measure.MinPairs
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
