package workload

import (
	"maps"
	"math"

	"gemmtune/internal/gemm"
)

// These two layers say as much as each other, so they are matched by their counts.
var benchLayer, profileLayer = &layer{name: "the bench lines"}, &layer{name: "the profile"}

// source has one file's calls by layer and problem id, less those already matched with another layer's.
type source struct {
	bench, profile map[int]int64
	// damaged counts calls whose lines could not be read; the profile still has them.
	damaged int64
	noBeta  bool
}

func emptySource() *source { return &source{bench: map[int]int64{}, profile: map[int]int64{}} }

func (t *tally) newSource() *source {
	t.sources = append(t.sources, emptySource())
	return t.sources[len(t.sources)-1]
}

func mergeSources(sources []*source) *source {
	all := emptySource()
	for _, s := range sources {
		for id, n := range s.bench {
			addCalls(all.bench, id, n)
		}
		for id, n := range s.profile {
			addCalls(all.profile, id, n)
		}
		all.damaged = addCounts(all.damaged, s.damaged)
		all.noBeta = all.noBeta || s.noBeta
	}
	return all
}

// dropRepeatedProfiles counts once what one run logged both as bench lines and as a profile. The two may
// share a file, be a pair of files, or be split among the files of several processes.
func (t *tally) dropRepeatedProfiles() {
	var repeated int64
	for _, s := range t.sources {
		repeated = addCounts(repeated, t.match(s, s))
	}
	for _, p := range t.sources {
		for _, b := range t.sources {
			if len(p.profile) == 0 {
				break
			}
			repeated = addCounts(repeated, t.match(p, b))
		}
	}
	rest := mergeSources(t.sources)
	repeated = addCounts(repeated, t.match(rest, rest))
	if repeated > 0 {
		t.note("a profile repeats %s of the bench lines; each counts once", plural(repeated, "call"))
	}
	for id := range rest.profile {
		if rest.bench[id] > 0 {
			t.note("a profile and bench lines give different counts for the same problems, so they were added as separate runs")
			break
		}
	}
}

// match takes p's profile and b's bench lines for one run if they agree on the count of every problem that
// they share, but for damaged lines. It then takes the repeats out of the totals and returns their number.
func (t *tally) match(p, b *source) (repeated int64) {
	if len(b.bench) == 0 {
		return 0
	}
	shared, slack := map[int]int64{}, b.damaged
	for id, profiled := range p.profile {
		var benched int64
		for _, other := range t.matchingIDs(id, p.noBeta) {
			benched = addCounts(benched, b.bench[other])
		}
		if benched == 0 {
			continue
		}
		slack -= profiled - benched
		if benched > profiled || slack < 0 {
			return 0
		}
		shared[id] = benched
	}
	for id, n := range shared {
		if t.jobs[id].Calls < math.MaxInt64 {
			t.jobs[id].Calls -= n
		}
		repeated = addCounts(repeated, n)
		for _, other := range t.matchingIDs(id, p.noBeta) {
			delete(b.bench, other)
		}
	}
	maps.DeleteFunc(p.profile, func(id int, _ int64) bool { return shared[id] > 0 })
	return repeated
}

// matchingIDs are the problems that a profile entry may stand for: its own, and where it has no beta, those with any.
func (t *tally) matchingIDs(id int, noBeta bool) []int {
	ids := []int{id}
	if p := t.jobs[id].Problem; noBeta && p.BetaClass == gemm.BetaZero {
		for _, p.BetaClass = range []gemm.BetaClass{gemm.BetaOne, gemm.BetaOther} {
			if other, ok := t.ids[p]; ok {
				ids = append(ids, other)
			}
		}
	}
	return ids
}
