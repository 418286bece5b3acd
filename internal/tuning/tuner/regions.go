package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/base/fault"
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
		if len(leaders) == 0 {
			break
		}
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
		if !task.inNegligibleGroup() {
			t.skip(task, budget.RanOut)
		}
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
	recorded := budget.AnyRecorded(costs(waiting))
	if recorded && len(all) >= manyProblems {
		markNegligible(leaders, negligibleShare*totalLogWeight(all))
		leaders = slices.DeleteFunc(leaders, (*taskState).inNegligibleGroup)
	}
	if wave == budget.Waves-1 || !recorded {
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

// regionRound probes the winners that have no region yet, first those that gain most for the time that it takes. A
// region whose borders must move in takes many more probes, so it waits until the others have had theirs.
func (t *Tuner) regionRound(ctx context.Context, device RegionDevice, tasks []*taskState) error {
	var queue []*prober
	for _, task := range tasks {
		if task.Winner != nil && task.Winner.Bounds == nil && task.Winner.Probed < t.Budget {
			task.estimate = device.Estimate(task.Job)
			queue = append(queue, newProber(device, task))
		}
	}
	yield := func(p *prober) float64 { return budget.RegionYield(p.task.cost(), p.task.Winner.Speedup.Median) }
	slices.SortStableFunc(queue, func(a, b *prober) int { return cmp.Compare(yield(b), yield(a)) })
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		err := t.findRegion(ctx, p)
		if errors.Is(err, errMustNarrow) {
			p.mayNarrow = true
			queue = append(queue, p)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.task.Problem, err)
		}
		p.task.keepHeldRegion()
		if err := t.save(p.task); err != nil {
			return err
		}
		if bounds := p.task.Winner.Bounds; bounds != nil {
			t.Log.Stepf("tune: region of %s: %s", p.task.Problem, bounds)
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

// findRegion sets a winner's bounds, or the reason why it has none.
func (t *Tuner) findRegion(ctx context.Context, p *prober) error {
	task, winner := p.task, p.task.Winner
	winner.Probed = t.Budget
	winner.NoRegion = fmt.Sprintf(string(budget.RanOut), t.Budget)
	p.limit = budget.ProbeLimit(task.cost(), t.budgetLeft())
	if p.limit == 0 {
		return nil
	}
	limited, cancel := t.withinBudget(ctx)
	defer cancel()
	bounds, found, err := border.Find(task.Sizes(), p.device.SwitchVolumes(), func(sizes gemm.Sizes, alignedLD bool) (measure.Interval, error) {
		return p.probe(limited, sizes, alignedLD)
	})
	switch failure, failed := errors.AsType[*search.Failure](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && limited.Err() != nil:
		return nil
	case failed: // A kernel that fails on one size is not trusted on any.
		winner.NoRegion = "its general kernel " + failure.Error()
	case errors.Is(err, fault.ErrNoMemory): // The next run probes it again.
		winner.Probed, winner.NoRegion = 0, ""
		task.postponed = true
	case err != nil:
		return err
	case found:
		winner.Bounds, winner.NoRegion = new(p.withinReach(bounds)), ""
	case len(p.speedups) > 0: // Otherwise even the centre was too slow to time.
		winner.NoRegion = noGeneralGain
	}
	return nil
}
