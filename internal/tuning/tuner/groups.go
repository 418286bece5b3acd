package tuner

import (
	"cmp"
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

const (
	// minGroup is the fewest problems that one search stands for.
	minGroup = 4
	// A problem with this share of the log's weight is searched, whatever lies around it.
	heavyShare = 0.05
	// Where weights were recorded, a wave leaves the lightest problems with this share of its weight to the next.
	lightShare = 0.1
	// minWave is the fewest problems that it keeps.
	minWave = 6
	// A recorded log of manyProblems gets no searches for the lightest groups, with negligibleShare of its weight together.
	manyProblems    = 500
	negligibleShare = 0.03
	// headroom is how much a program may grow before its heaviest problems leave their leaders' regions.
	headroom = 1.45
	// maxLeaderChoices bounds the problems that are considered as a group's leader.
	maxLeaderChoices = 32
)

// logWeight depends on the log alone, so that a run that goes on makes the same groups.
func (task *taskState) logWeight() float64 { return cmp.Or(task.RecordedSeconds, task.Weight()) }

func totalLogWeight(tasks []*taskState) (weight float64) {
	for _, task := range tasks {
		weight += task.logWeight()
	}
	return weight
}

// near gives the tasks that a region around one might serve.
func near(centre *taskState, tasks []*taskState) (held []*taskState) {
	region := centre.DefaultRegion()
	for _, task := range tasks {
		if task.RecordedThreads == centre.RecordedThreads && region.Holds(task.Problem) {
			held = append(held, task)
		}
	}
	return held
}

// chooseLeaders sets the leader of each task that has many others near it and weighs less than heavy, and gives the
// tasks to search, in their order. A leader's region must hold the group's first task at growth times its sizes too.
func chooseLeaders(tasks []*taskState, heavy, growth float64) []*taskState {
	for _, task := range tasks {
		task.leader, task.membersWeight, task.negligible = nil, 0, false
	}
	free := slices.Clone(tasks)
	slices.SortStableFunc(free, func(a, b *taskState) int { return cmp.Compare(b.logWeight(), a.logWeight()) })
	for len(free) > 0 {
		first := free[0]
		if growth > 1 {
			// Recorded times are noisy, and a growing program leaves a region at the group's largest problem.
			first = slices.MaxFunc(near(first, free), func(a, b *taskState) int { return cmp.Compare(a.Flops(), b.Flops()) })
		}
		leader, group := bestLeader(first, free, growth)
		if len(group) < minGroup {
			free = slices.DeleteFunc(free, func(task *taskState) bool { return task == first })
			continue
		}
		for _, task := range group {
			if task != leader && !task.searched() && task.logWeight() < heavy {
				task.leader = leader
				leader.membersWeight += task.logWeight()
			}
		}
		free = slices.DeleteFunc(free, func(task *taskState) bool { return task == first || task == leader || task.leader != nil })
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(task *taskState) bool { return task.leader != nil })
}

func (task *taskState) groupWeight() float64 { return task.logWeight() + task.membersWeight }

func heaviestGroupFirst(leaders []*taskState) []*taskState {
	return slices.SortedStableFunc(slices.Values(leaders), func(a, b *taskState) int { return cmp.Compare(b.groupWeight(), a.groupWeight()) })
}

// markNegligible marks the lightest groups that have no result, up to a weight in all.
func markNegligible(leaders []*taskState, weight float64) {
	for _, task := range slices.Backward(heaviestGroupFirst(leaders)) {
		weight -= task.groupWeight()
		task.negligible = weight >= 0 && !task.searched()
	}
}

// inNegligibleGroup reports whether a task's group is not worth a search.
func (task *taskState) inNegligibleGroup() bool { return cmp.Or(task.leader, task).negligible }

// splitOffLight puts off the light tail, so that its searches cannot take the time for the others' regions.
func splitOffLight(leaders []*taskState, totalWeight float64) (heavier, light []*taskState) {
	leaders = heaviestGroupFirst(leaders)
	left := totalWeight
	for i, task := range leaders {
		if i >= minWave && left <= lightShare*totalWeight {
			return leaders[:i], leaders[i:]
		}
		left -= task.groupWeight()
	}
	return leaders, nil
}

// bestLeader gives the task near the first one whose region would hold most of the free tasks' weight, with those tasks.
func bestLeader(first *taskState, free []*taskState, growth float64) (leader *taskState, group []*taskState) {
	var grown gemm.Sizes
	for d, size := range first.Sizes() {
		grown[d] = int64(growth * float64(size))
	}
	choices := slices.DeleteFunc(near(first, free), func(task *taskState) bool { return !gemm.DefaultBounds(task.Problem).Contains(grown) })
	for i := 0; i < len(choices); i += 1 + len(choices)/maxLeaderChoices {
		held := near(choices[i], free)
		if slices.Contains(held, first) && totalLogWeight(held) > totalLogWeight(group) {
			leader, group = choices[i], held
		}
	}
	return leader, group
}

// centres are the tasks that have a region. An upper half adds no sizes to that of its problem.
func (t *Tuner) centres(tasks []*taskState) []*taskState {
	return slices.DeleteFunc(slices.Clone(tasks), func(task *taskState) bool {
		return t.NoRegions || task.Winner == nil || task.Winner.Bounds == nil || task.UpperHalf != ""
	})
}

// servingCentre gives the task whose region the library takes for a problem, or nil.
func servingCentre(p gemm.Problem, centres []*taskState) (nearest *taskState) {
	middle := gemm.CellMiddle([3]int{gemm.Octave(p.M), gemm.Octave(p.N), gemm.Octave(p.K)})
	for _, c := range centres {
		holds := gemm.Region{Centre: c.Problem, Bounds: *c.Winner.Bounds}.Holds(p)
		if holds && (nearest == nil || c.Sizes().Distance(middle) < nearest.Sizes().Distance(middle)) {
			nearest = c
		}
	}
	return nearest
}

// noGeneralGain is why a winner has no region, where its general kernel lost on the winner's own sizes.
const noGeneralGain = "its general kernel was no sure gain"

// leavesReference reports whether a leader's search found nothing that could beat the reference on other sizes.
func (task *taskState) leavesReference() bool {
	return task != nil && task.searched() && (task.Winner == nil || task.Winner.NoRegion == noGeneralGain)
}

// answerFromGroup completes the outcome of a task that was not searched.
func answerFromGroup(o *Outcome, task *taskState, centres []*taskState) {
	leader := task.leader
	if centre := servingCentre(o.Problem, centres); centre != nil {
		o.Status, o.Reason, o.Centre = gemm.Tuned, "", &centre.Problem
		o.Solution = fmt.Sprint("the region around ", centre.Problem)
	} else if leader.leavesReference() {
		o.Status, o.Centre = gemm.Reference, &leader.Problem
		o.Reason = fmt.Sprintf("no kernel for other sizes beat the reference on %s, which was searched for the sizes around it", leader.Problem)
	} else if task.inNegligibleGroup() && task.estimate.Refusal == "" {
		o.Status, o.Centre = gemm.Reference, &cmp.Or(leader, task).Problem
		o.Reason = fmt.Sprintf("it was not searched: it is among the lightest problems, which take under %.0f%% of the log's time together", 100*negligibleShare)
	}
}
