package tuner

import (
	"cmp"
	"math"
	"slices"

	"gemmtune/internal/tuning/search"
)

// byVolume orders tasks by type and flops, so that similar ones are near each other.
func byVolume(a, b *taskState) int {
	volume := func(task *taskState) float64 { return float64(task.M) * float64(task.N) * float64(task.K) }
	return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(volume(a), volume(b)))
}

// nearbyWinners are the winners of the problems most like a task's. It looks only within a window, so that its cost
// does not grow with the log.
func (t *Tuner) nearbyWinners(task *taskState) (winners []search.Candidate) {
	const wanted, maxDistance, window = 2, 3.0, 250
	gap := func(a, b int64) float64 { return math.Abs(math.Log(float64(a) / float64(b))) }
	distance := func(o *taskState) float64 { return gap(task.M, o.M) + gap(task.N, o.N) + gap(task.K, o.K) }
	at, _ := slices.BinarySearchFunc(t.bySize, task, byVolume)
	var nearby []*taskState
	for _, other := range t.bySize[max(0, at-window):min(len(t.bySize), at+window)] {
		if other != task && other.Winner != nil && other.Kind == task.Kind && distance(other) < maxDistance {
			nearby = append(nearby, other)
		}
	}
	slices.SortStableFunc(nearby, func(a, b *taskState) int { return cmp.Compare(distance(a), distance(b)) })
	for _, other := range nearby[:min(wanted, len(nearby))] {
		winners = append(winners, other.Winner.Candidate)
	}
	return winners
}
