package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A round steps from the best trials of up to sweepBases codes in each family, if they have sweepShare of the best score.
	sweepBases = 6
	sweepShare = 0.6
	// batchSize is more than a round has time for, since many candidates are refused at once.
	batchSize = 1200
	// A family is given up once so many of its kernels have ended the worker, and none has run. Each costs seconds.
	maxFatalFailures = 2
)

// Sweep is a search for a device on which thousands of candidates get one quick timing each. It hands them out in
// batches, so that kernels can be built side by side. Its scores are rough: a Search settles the order of the best.
type Sweep struct {
	space Space
	guide Guide
	// building are the candidates whose code is being built. They are in every batch until they are timed.
	seeds, building []entry
	timed           []entry
	// tried holds IDs, and built the codes that were handed out.
	tried, built map[string]bool
	neighboursOf map[string][]entry
	// By family: whether a kernel has run, and how many crashed or hung.
	hasRun        map[string]bool
	fatalFailures map[string]int
}

// entry is a candidate of a sweep.
type entry struct {
	Trial
	assessment Assessment
	// rank puts the untried in order, lowest first.
	rank float64
}

func byRank(a, b entry) int { return cmp.Compare(a.rank, b.rank) }

// NewSweep starts with no seeds.
func NewSweep(space Space, guide Guide) *Sweep {
	return &Sweep{
		space: space, guide: guide, tried: map[string]bool{}, built: map[string]bool{}, neighboursOf: map[string][]entry{},
		hasRun: map[string]bool{}, fatalFailures: map[string]int{},
	}
}

// AddSeeds adds seeds, of which the first are the most promising in their family.
func (s *Sweep) AddSeeds(seeds []Candidate) {
	for _, seed := range seeds {
		if p, ok := s.assess(s.space.Nearest(seed), ""); ok {
			s.seeds = append(s.seeds, p)
		}
	}
}

func (s *Sweep) assess(p Point, moved string) (entry, bool) {
	a, ok := s.guide.Assess(s.space.Candidate(p))
	return entry{Trial: Trial{ID: a.ID, Point: p, Moved: moved}, assessment: a}, ok
}

// Record adds a trial that has its score or its failure.
func (s *Sweep) Record(t Trial) {
	s.tried[t.ID] = true
	switch {
	case t.Failure == nil:
		p, _ := s.assess(t.Point, t.Moved)
		p.Score = t.Score
		s.timed = append(s.timed, p)
		s.hasRun[p.assessment.Family] = true
	case t.Failure.Kind == Crashed || t.Failure.Kind == Hung:
		p, _ := s.assess(t.Point, t.Moved)
		s.fatalFailures[p.assessment.Family]++
	}
}

func (s *Sweep) isSpent(p entry) bool {
	family := p.assessment.Family
	return s.tried[p.ID] || !s.hasRun[family] && s.fatalFailures[family] >= maxFatalFailures
}

// Timed is the number of trials that ran.
func (s *Sweep) Timed() int { return len(s.timed) }

// Next gives untried candidates, the most promising first: seeds and the neighbours of the best, in turns.
// At most builds of their codes have yet to be built. Those that are not recorded come again.
func (s *Sweep) Next(builds int) []Trial {
	s.seeds = slices.DeleteFunc(s.seeds, s.isSpent)
	s.building = slices.DeleteFunc(s.building, s.isSpent)
	best := s.best(sweepBases, 1)
	pool := append(s.rankedSeeds(best), s.building...)
	inFamily := map[string]int{}
	for _, base := range best {
		behind := best[0].Score / base.Score
		if behind*sweepShare > 1 {
			break
		}
		inFamily[base.assessment.Family]++
		for _, p := range s.neighbours(base) {
			p.rank = p.rank*math.Sqrt(float64(inFamily[base.assessment.Family])) + 10*(behind-1)
			pool = append(pool, p)
		}
	}
	slices.SortStableFunc(pool, byRank)
	var batch []Trial
	taken := map[string]bool{}
	for _, p := range pool {
		unbuilt := p.assessment.Build && !s.built[p.assessment.Code]
		if s.tried[p.ID] || taken[p.ID] || unbuilt && builds <= 0 || len(batch) == batchSize {
			continue
		}
		if unbuilt {
			p.rank = 0
			s.built[p.assessment.Code] = true
			s.building = append(s.building, p)
			builds--
		}
		taken[p.ID] = true
		batch = append(batch, p.Trial)
	}
	return batch
}

// rankedSeeds ranks seeds within their family, so that a family with many does not crowd out one with few.
// A family that has been slow ranks lower, and so does a seed that needs a build and has a high estimated cost.
func (s *Sweep) rankedSeeds(best []entry) []entry {
	behind := map[string]float64{}
	for _, p := range slices.Backward(best) {
		behind[p.assessment.Family] = best[0].Score / p.Score
	}
	cheapest := math.Inf(1)
	for _, p := range s.seeds {
		if p.assessment.Build {
			cheapest = min(cheapest, p.assessment.Cost)
		}
	}
	ranked := slices.Clone(s.seeds)
	inFamily := map[string]int{}
	for i, p := range ranked {
		a := p.assessment
		inFamily[a.Family]++
		ranked[i].rank = 0.5 + float64(inFamily[a.Family])/12 + 10*(max(1, behind[a.Family])-1)
		if a.Build {
			ranked[i].rank += 4 * math.Log(a.Cost/cheapest)
		}
	}
	return ranked
}

// neighbours differ from a trial in one parameter. The parameters take turns, each with its likeliest values first.
func (s *Sweep) neighbours(base entry) []entry {
	if all, known := s.neighboursOf[base.ID]; known {
		return all
	}
	var all []entry
	for i, axis := range s.space {
		var onAxis []entry
		for value := range axis.Values {
			point := slices.Clone(base.Point)
			point[i] = value
			p, ok := s.assess(point, axis.Name)
			costRatio := p.assessment.Cost / base.assessment.Cost
			if ok && p.ID != base.ID && p.assessment.Family == base.assessment.Family && costRatio < 1.5*maxCostRatio {
				p.rank = 5*math.Log(costRatio) + 0.05*min(math.Abs(float64(value-base.Point[i])), 8)
				onAxis = append(onAxis, p)
			} else if p.ID == base.ID && value != base.Point[i] && len(onAxis) == 0 && len(axis.Values) > 20 {
				break // The parameter is another family's.
			}
		}
		slices.SortStableFunc(onAxis, byRank)
		for place := range onAxis {
			onAxis[place].rank = max(0, onAxis[place].rank) + float64(place+1)/cmp.Or(axis.Weight, 1)
		}
		all = append(all, onAxis...)
	}
	s.neighboursOf[base.ID] = all
	return all
}

// best gives the timed entries, best first, with a limit for each family and for each code.
func (s *Sweep) best(perFamily, perCode int) []entry {
	slices.SortStableFunc(s.timed, func(a, b entry) int { return cmp.Compare(b.Score, a.Score) })
	var best []entry
	families, codes := map[string]int{}, map[string]int{}
	for _, p := range s.timed {
		if a := p.assessment; families[a.Family] < perFamily && codes[a.Code] < perCode {
			families[a.Family]++
			codes[a.Code]++
			best = append(best, p)
		}
	}
	return best
}

// Best gives the trials that deserve careful timing, best first. They are varied, since similar candidates fail alike.
func (s *Sweep) Best() []Trial {
	const perFamily, perCode = 12, 2
	var best []Trial
	for _, p := range s.best(perFamily, perCode) {
		best = append(best, p.Trial)
	}
	return best
}
