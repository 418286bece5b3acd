package tuner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/tuning/budget"
)

// runWithRegions tunes the logged problems and their regions, and then the variants that those regions leave out.
func (t *Tuner) runWithRegions(ctx context.Context, device RegionDevice, all, open []*taskState) error {
	var logged, variants []*taskState
	asked := 0
	// The regions of so many problems leave no gap that is worth a search.
	onlyAsked := countLogged(all) >= manyProblems
	for _, task := range all {
		if task.IsLogged() {
			logged = append(logged, task)
		} else if task.Asked || !onlyAsked {
			variants = append(variants, task)
			asked += intmath.BoolToInt(task.Asked)
		}
	}
	isOpen := setOf(open)
	held := t.budget().VariantReserve(len(logged), asked)
	t.deadline = t.deadline.Add(-held)
	if err := t.runWaves(ctx, device, logged, isOpen); err != nil {
		return err
	}
	t.deadline = t.deadline.Add(held)
	// Smaller ones come first, since a region may reach over the next.
	slices.SortStableFunc(variants, func(a, b *taskState) int {
		return cmp.Or(a.variantRank()-b.variantRank(), cmp.Compare(a.Flops(), b.Flops()))
	})
	for i, task := range variants {
		if !isOpen[task] || !task.searched() && !task.isWanted(t.centres(all)) {
			continue
		}
		if err := t.runVariant(ctx, device, task, len(variants)-i); err != nil {
			return err
		}
	}
	return nil
}

// variantRank puts the variants that were asked for first, and last those whose sizes have a region already.
func (task *taskState) variantRank() int {
	switch {
	case task.Asked:
		return 0
	case task.UpperHalf == "":
		return 1
	}
	return 2
}

// isWanted reports whether a variant has a gap to fill, or a half of a region to take over.
func (task *taskState) isWanted(centres []*taskState) bool {
	if task.UpperHalf != "" {
		return servingCentre(task.Problem, centres) != nil
	}
	return !task.isCovered(centres)
}

// isCovered reports whether regions hold a variant, and the same at half the size that sets it apart.
func (task *taskState) isCovered(centres []*taskState) bool {
	half := task.Sizes()
	for d, size := range task.VariantOf.Sizes() {
		if half[d] != size {
			half[d] = (half[d] + 1) / 2
		}
	}
	return servingCentre(task.Problem, centres) != nil && servingCentre(task.DefaultRegion().At(half), centres) != nil
}

// runVariant searches and probes one of so many variants that are left.
func (t *Tuner) runVariant(ctx context.Context, device RegionDevice, task *taskState, waiting int) error {
	queue := []*taskState{task}
	left := time.Until(t.deadline)
	searchTime := budget.VariantSearch(task.cost(), left, waiting)
	if searchTime == 0 {
		t.skip(task, budget.RanOut)
		return nil
	}
	t.reserve = left - searchTime
	if err := t.searchRounds(ctx, queue); err != nil {
		return err
	}
	t.reserve = 0
	return t.regionRound(ctx, device, queue)
}
