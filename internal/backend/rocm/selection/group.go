package selection

import (
	"cmp"
	"slices"

	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// mostTrials bounds the solutions that are put on trial for one group.
const mostTrials = 3

// group is the problems that an override file cannot tell apart. They get one solution, or none.
type group struct {
	library override.Library
	// problems are heaviest first.
	problems []*problem
	// trials are those that have been made, in the order of the candidates.
	trials []trial
	// unfinished says why the group got no further in this run.
	unfinished string
	// retry is set where the next run may get further.
	retry bool
}

// groups gives each open problem its group, and its ranking if one is stored. They are in the order of their heaviest problem.
func (t *Tuner) groups(problems []*problem) (groups []*group) {
	type key struct {
		library override.Library
		gemm.Problem
	}
	index := map[key]*group{}
	for _, p := range problems {
		if !p.open() {
			continue
		}
		k := key{p.library, t.Target.Key(p.library, p.Problem)}
		if index[k] == nil {
			index[k] = &group{library: p.library}
			groups = append(groups, index[k])
		}
		p.group, p.ranking = index[k], t.storedRanking(p, p.library)
		p.group.problems = append(p.group.problems, p)
	}
	return groups
}

func (g *group) unsearched() []*problem {
	return slices.DeleteFunc(slices.Clone(g.problems), func(p *problem) bool { return p.ranking != nil })
}

// supported are the problems that the library can run. All must have been searched.
func (g *group) supported() []*problem {
	return slices.DeleteFunc(slices.Clone(g.problems), func(p *problem) bool { return p.ranking.Unsupported != "" })
}

func (g *group) entry(s override.Solution) override.Entry {
	return override.Entry{Library: g.library, Solution: s, Jobs: jobsOf(g.supported())}
}

// candidates are the solutions that promise a gain to some problem, in the order of the time that the whole group
// would spend with them.
func (g *group) candidates() (candidates []override.Solution) {
	seconds := map[int32]float64{}
	for _, p := range g.supported() {
		for _, s := range p.ranking.Solutions {
			if _, listed := seconds[s.Index]; !listed && promises(*p.ranking, s) {
				candidates = append(candidates, s.Solution)
				seconds[s.Index] = g.expectedSeconds(s.Index)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b override.Solution) int { return cmp.Compare(seconds[a.Index], seconds[b.Index]) })
	return candidates[:min(len(candidates), mostTrials)]
}

// promises reports whether a solution beat the default in the search, or may have.
func promises(r timing.Ranking, s timing.Timed) bool {
	return r.Default == nil || s.Micros*measure.MinGain <= r.Default.Micros
}

func (g *group) expectedSeconds(index int32) (seconds float64) {
	// A solution that a ranking lacks was too slow to be timed or kept, or does not take the problem.
	const unrankedSlowdown = 2
	for _, p := range g.supported() {
		ranked := p.ranking.Solutions
		if len(ranked) == 0 {
			continue
		}
		micros := unrankedSlowdown * ranked[0].Micros
		if at := slices.IndexFunc(ranked, func(s timing.Timed) bool { return s.Index == index }); at >= 0 {
			micros = ranked[at].Micros
		}
		seconds += float64(p.Calls) * micros / 1e6
	}
	return seconds
}

// next is the solution to put on trial now. There is none once a trial has raised no objection: the later candidates
// were slower in the search.
func (g *group) next() (s override.Solution, found bool) {
	if g.unfinished != "" || len(g.unsearched()) > 0 {
		return s, false
	}
	candidates := g.candidates()
	if len(g.trials) == len(candidates) || len(g.trials) > 0 && g.objector(g.trials[len(g.trials)-1]) == nil {
		return s, false
	}
	return candidates[len(g.trials)], true
}

// decisive is the trial that raised no objection, or else the first. It is nil where there was none.
func (g *group) decisive() *trial {
	if len(g.trials) == 0 {
		return nil
	}
	if last := &g.trials[len(g.trials)-1]; g.objector(*last) == nil {
		return last
	}
	return &g.trials[0]
}

// winner is the trial of the solution that the group keeps, or nil.
func (g *group) winner() *trial {
	tr := g.decisive()
	if tr == nil || g.objector(*tr) != nil {
		return nil
	}
	if !slices.ContainsFunc(g.supported(), func(p *problem) bool { return tr.Verdicts[p.ID()].Speedup.Wins() }) {
		return nil
	}
	return tr
}

// objector is a problem whose verdict rules a solution out, or nil.
func (g *group) objector(tr trial) *problem {
	for _, p := range g.supported() {
		if g.objection(tr, p) != "" {
			return p
		}
	}
	return nil
}
