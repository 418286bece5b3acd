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

// runWithRegions searches problems and probes a region around each winner. Where the budget is too small to search
// them all, one problem is searched for each group, and those that its region then leaves out form the next wave.
func (t *Tuner) runWithRegions(ctx context.Context, device RegionDevice, all, open []*taskState) error {
	b := t.budget()
	grouping := b.NeedsGroups(len(all))
	heavy := heavyShare * totalLogWeight(all)
	isOpen := map[*taskState]bool{}
	for _, task := range open {
		isOpen[task] = true
	}
	waiting := all
	for wave := 0; len(waiting) > 0; wave++ {
		leaders := waiting
		if grouping {
			leaders = chooseLeaders(waiting, heavy)
		}
		last := wave == budget.Waves-1
		if grouping && !last && budget.AnyRecorded(costs(waiting)) {
			leaders = heaviestLeaders(leaders, totalLogWeight(waiting))
		}
		last = last || len(leaders) == len(waiting)
		queue := slices.DeleteFunc(slices.Clone(leaders), func(task *taskState) bool { return !isOpen[task] })
		var laterWaves time.Duration
		if !last {
			laterWaves = budget.LaterWaves(time.Until(t.deadline))
			t.Log.Printf("tune: searching %d of %d problems first; regions may serve the others", len(leaders), len(waiting))
		}
		t.reserve = laterWaves + budget.RegionReserve(costs(queue), time.Until(t.deadline)-laterWaves)
		if err := t.searchRounds(ctx, queue, spentBefore(queue)); err != nil {
			return err
		}
		t.reserve = laterWaves
		if err := t.regionRound(ctx, device, leaders); err != nil {
			return err
		}
		centres := t.centres(all)
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(task *taskState) bool {
			answered := task.leader.keptReference() || servingCentre(task.Problem, centres) != nil
			return slices.Contains(leaders, task) || answered && task.IsLogged() && !task.searched()
		})
		if last {
			break
		}
	}
	for _, task := range waiting {
		t.skip(task, budget.RanOut)
	}
	return nil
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
		if limit := budget.ProbeLimit(costs(queue[i : i+1])[0], t.budgetLeft()); limit > 0 {
			if err := t.findRegion(ctx, device, task, limit); err != nil {
				return fmt.Errorf("%s: %w", task.Problem, err)
			}
		}
		if err := t.save(task); err != nil {
			return err
		}
		if task.Winner.Bounds != nil {
			t.Log.Stepf("tune: region %d/%d %s: %s", i+1, len(queue), task.Problem, task.Winner.Bounds)
		}
	}
	return nil
}

// findRegion sets a winner's bounds, or the reason why it has none. A probe that would take over limit counts as lost.
func (t *Tuner) findRegion(ctx context.Context, device RegionDevice, task *taskState, limit time.Duration) error {
	winner := task.Winner
	probe := func(sizes gemm.Sizes, alignedLD bool) (measure.Interval, error) {
		job := task.Job
		job.Problem = task.WithSizes(sizes)
		if alignedLD {
			job.Problem = withAlignedLD(job.Problem)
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
		return probeOn(ctx, bench, winner.Candidate, untilDecided, sizes == task.Sizes() && !alignedLD)
	}
	bounds, found, err := border.Find(task.Sizes(), device.SwitchVolumes(), probe)
	switch failure, failed := errors.AsType[*search.Failure](err); {
	case failed: // A kernel that fails on one size is not trusted on any.
		winner.NoRegion = "its general kernel " + failure.Error()
	case err != nil:
		return err
	case found:
		winner.Bounds, winner.NoRegion = &bounds, ""
	default:
		winner.NoRegion = "its general kernel was no sure gain"
	}
	return nil
}

// untilDecided ends a probe at a clear gain or loss, and otherwise takes more pairs.
func untilDecided(p measure.Pairs, elapsed time.Duration) bool {
	s := p.Speedup()
	return s.Loses() || s.Wins() && s.Low >= 1.05 || extendIfPromising(measure.Precise(0.02, probeLimit))(p, elapsed)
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
