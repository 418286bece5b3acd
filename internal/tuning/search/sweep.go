package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A round steps from the best trial of each of so many codes in a family, if it has this share of the best score.
	sweepBases = 6
	sweepShare = 0.6
	// batchSize is more than a round has time for, since many candidates are refused at once.
	batchSize = 1200
)

// Sweep is a search for a device on which thousands of candidates get one quick timing each. It hands them out in
// batches, so that kernels can be built side by side. Its scores are rough: a Search settles the order of the best.
type Sweep struct {
	space Space
	guide Guide
	// building are the candidates for whose sake a code is built. They stay on offer until they are timed.
	seeds, building []prospect
	// timed is in the order of its scores once a batch is chosen.
	timed []prospect
	// tried holds IDs, and built the codes that were handed out.
	tried, built map[string]bool
	steps        map[string][]prospect
}

type prospect struct {
	Trial
	assessment Assessment
	// rank puts the untried in order, lowest first.
	rank float64
}

// NewSweep starts with no seeds.
func NewSweep(space Space, guide Guide) *Sweep {
	return &Sweep{space: space, guide: guide, tried: map[string]bool{}, built: map[string]bool{}, steps: map[string][]prospect{}}
}

// Sow adds seeds, of which the first are the most promising in their family.
func (s *Sweep) Sow(seeds []Candidate) {
	for _, seed := range seeds {
		if p, ok := s.prospect(s.space.Nearest(seed), ""); ok {
			s.seeds = append(s.seeds, p)
		}
	}
}

func (s *Sweep) prospect(p Point, moved string) (prospect, bool) {
	a, ok := s.guide.Assess(s.space.Candidate(p))
	return prospect{Trial: Trial{ID: a.ID, Point: p, Moved: moved}, assessment: a}, ok
}

// Record adds a trial that has its score or its failure.
func (s *Sweep) Record(t Trial) {
	s.tried[t.ID] = true
	if t.Failure == nil {
		p, _ := s.prospect(t.Point, t.Moved)
		p.Score = t.Score
		s.timed = append(s.timed, p)
	}
}

// Timed is the number of trials that ran.
func (s *Sweep) Timed() int { return len(s.timed) }

// Next gives untried candidates, the most promising first: seeds and the neighbours of the best, in turns.
// At most builds of their codes have yet to be built. Those that are not recorded come again.
func (s *Sweep) Next(builds int) []Trial {
	tried := func(p prospect) bool { return s.tried[p.ID] }
	s.seeds, s.building = slices.DeleteFunc(s.seeds, tried), slices.DeleteFunc(s.building, tried)
	heads := s.heads(sweepBases, 1)
	pool := append(s.rankedSeeds(heads), s.building...)
	places := map[string]int{}
	for _, base := range heads {
		behind := heads[0].Score / base.Score
		if behind*sweepShare > 1 {
			break
		}
		places[base.assessment.Family]++
		for _, p := range s.neighbours(base) {
			p.rank = p.rank*math.Sqrt(float64(places[base.assessment.Family])) + 10*(behind-1)
			pool = append(pool, p)
		}
	}
	slices.SortStableFunc(pool, func(a, b prospect) int { return cmp.Compare(a.rank, b.rank) })
	var batch []Trial
	taken := map[string]bool{}
	for _, p := range pool {
		unbuilt := p.assessment.Build && !s.built[p.assessment.Code]
		if s.tried[p.ID] || taken[p.ID] || unbuilt && builds <= 0 || len(batch) == batchSize {
			continue
		}
		if unbuilt {
			p.rank, s.built[p.assessment.Code] = 0, true
			s.building = append(s.building, p)
			builds--
		}
		taken[p.ID], batch = true, append(batch, p.Trial)
	}
	return batch
}

// rankedSeeds gives each family's seeds a line of their own, so that the many of one do not bury the few of another.
// A family's line starts further back the worse it has done or, before it has run, the worse it looks.
func (s *Sweep) rankedSeeds(heads []prospect) []prospect {
	behind, places, cheapest := map[string]float64{}, map[string]int{}, math.Inf(1)
	for _, head := range slices.Backward(heads) {
		behind[head.assessment.Family] = heads[0].Score / head.Score
	}
	for _, p := range s.seeds {
		if p.assessment.Build {
			cheapest = min(cheapest, p.assessment.Cost)
		}
	}
	ranked := slices.Clone(s.seeds)
	for i, p := range ranked {
		a := p.assessment
		places[a.Family]++
		ranked[i].rank = 0.5 + float64(places[a.Family])/12 + 10*(max(1, behind[a.Family])-1)
		if a.Build {
			ranked[i].rank += 4 * math.Log(a.Cost/cheapest)
		}
	}
	return ranked
}

// neighbours differ from a trial in one parameter. The parameters take turns, each with its likeliest values first.
func (s *Sweep) neighbours(base prospect) []prospect {
	if all, known := s.steps[base.ID]; known {
		return all
	}
	var all []prospect
	for i, axis := range s.space {
		var line []prospect
		for value := range axis.Values {
			point := slices.Clone(base.Point)
			point[i] = value
			p, ok := s.prospect(point, axis.Name)
			if dearer := p.assessment.Cost / base.assessment.Cost; ok && p.ID != base.ID && p.assessment.Family == base.assessment.Family && dearer < 1.5*hopeless {
				p.rank = 5*math.Log(dearer) + 0.05*min(math.Abs(float64(value-base.Point[i])), 8)
				line = append(line, p)
			} else if p.ID == base.ID && value != base.Point[i] && len(line) == 0 && len(axis.Values) > 20 {
				break // The parameter is another family's.
			}
		}
		slices.SortStableFunc(line, func(a, b prospect) int { return cmp.Compare(a.rank, b.rank) })
		for place := range line {
			line[place].rank = max(0, line[place].rank) + float64(place+1)/cmp.Or(axis.Weight, 1)
		}
		all = append(all, line...)
	}
	s.steps[base.ID] = all
	return all
}

// heads are the best trials, best first: so many in each family, and so many of each code.
func (s *Sweep) heads(inFamily, ofCode int) []prospect {
	slices.SortStableFunc(s.timed, func(a, b prospect) int { return cmp.Compare(b.Score, a.Score) })
	var heads []prospect
	families, codes := map[string]int{}, map[string]int{}
	for _, p := range s.timed {
		if a := p.assessment; families[a.Family] < inFamily && codes[a.Code] < ofCode {
			families[a.Family]++
			codes[a.Code]++
			heads = append(heads, p)
		}
	}
	return heads
}

// Best gives the trials that deserve careful timing, best first. They are varied, since like candidates fail alike.
func (s *Sweep) Best() []Trial {
	const inFamily, ofCode = 12, 2
	var best []Trial
	for _, p := range s.heads(inFamily, ofCode) {
		best = append(best, p.Trial)
	}
	return best
}
