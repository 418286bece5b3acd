package native

import (
	"slices"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/tuner"
)

// A skinny product's winner has a tile just as wide as its short side, so it reads the large operand once. On a wider problem it
// would read it twice. The upper half of its region therefore gets a search and a general kernel of its own.
const (
	maxSkinnySide = 16
	// minSkinnyOperand is in elements. A smaller operand is read again from a near cache.
	minSkinnyOperand = 1 << 16
)

func isSkinny(p gemm.Problem, along gemm.Dimension) bool {
	side := p.Size(along)
	return p.Routine == gemm.GEMM && side <= maxSkinnySide && p.M*p.N/side*p.K >= minSkinnyOperand
}

// upperHalfTasks gives a task at twice the short side of each skinny problem, unless another task's region may reach down to that.
func upperHalfTasks(tasks []tuner.Task) (added []tuner.Task) {
	byProblem, jobs := indexTasks(tasks)
	for _, along := range gemm.Dimensions[:2] {
		for _, series := range gemm.SeriesAlong(jobs, along) {
			for i, j := range series {
				task, side := byProblem[j.Problem], j.Size(along)
				hasWider := i+1 < len(series) && series[i+1].Size(along) <= 3*side
				if hasWider || !task.IsLogged() || !isSkinny(j.Problem, along) {
					continue
				}
				task = variantOf(task, along, 2*side)
				task.UpperHalf = along
				if _, taken := byProblem[task.Problem]; !taken {
					byProblem[task.Problem] = task
					added = append(added, task)
				}
			}
		}
	}
	return added
}

// splitRegions cuts each skinny problem's region in two, where the task for its upper half found a region that holds that half.
// It drops the other such tasks, and leaves the stored bounds as they are.
func splitRegions(outcomes []tuner.Outcome) []tuner.Outcome {
	hasRegion := func(o *tuner.Outcome) bool { return o != nil && o.Winner != nil && o.Winner.Bounds != nil }
	setBounds := func(o *tuner.Outcome, b gemm.Bounds) {
		o.Winner = new(*o.Winner)
		o.Winner.Bounds = &b
	}
	outcomes = slices.Clone(outcomes)
	byProblem := map[gemm.Problem]*tuner.Outcome{}
	for i := range outcomes {
		byProblem[outcomes[i].Problem] = &outcomes[i]
	}
	isUsed := map[gemm.Problem]bool{}
	for i := range outcomes {
		wide, logged := &outcomes[i], byProblem[outcomes[i].VariantOf]
		if wide.UpperHalf == "" || !hasRegion(wide) || !hasRegion(logged) {
			continue
		}
		d := slices.Index(gemm.Dimensions, wide.UpperHalf)
		lower, upper, found := *logged.Winner.Bounds, *logged.Winner.Bounds, *wide.Winner.Bounds
		lower.High[d] = logged.Sizes()[d]
		upper.Low[d] = lower.High[d] + 1
		if upper.Contains(wide.Sizes()) && found.Contains(upper.Low) && found.Contains(upper.High) && (upper.NoAlignedLD || !found.NoAlignedLD) {
			setBounds(logged, lower)
			setBounds(wide, upper)
			isUsed[wide.Problem] = true
		}
	}
	return slices.DeleteFunc(outcomes, func(o tuner.Outcome) bool { return o.UpperHalf != "" && !isUsed[o.Problem] })
}
