package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// minProgress is the least gain that counts as progress.
	minProgress = 1.01
	// Another family gets a trial every familyTurn trials, while its best has familyShare of the best score.
	familyTurn  = 4
	familyShare = 0.85
	// maxCostRatio is how many times a trial's estimated cost its neighbour's may be.
	maxCostRatio = 1.3
	// maxBases is how many of the best trials have their neighbours tried before the search jumps.
	maxBases = 4
)

// Search is the state of one problem's search.
type Search struct {
	space  Space
	guide  Guide
	seeds  []Candidate
	trials []Trial
	tried  map[string]bool
	random *rand.Rand
}

// New starts a search, or goes on from its earlier trials. hints are the winners of similar problems.
// Equal arguments and equal scores give equal choices.
func New(space Space, guide Guide, hints []Candidate, earlier []Trial) *Search {
	seeds := guide.Seeds()
	s := &Search{
		space: space, guide: guide, seeds: slices.Insert(seeds, min(1, len(seeds)), hints...),
		tried: map[string]bool{}, random: rand.New(rand.NewPCG(1, uint64(len(earlier)))),
	}
	for _, t := range earlier {
		s.Record(t)
	}
	return s
}

// Record adds a trial, or replaces the one with its ID.
func (s *Search) Record(t Trial) {
	if s.tried[t.ID] {
		s.trials[slices.IndexFunc(s.trials, func(old Trial) bool { return old.ID == t.ID })] = t
		return
	}
	s.tried[t.ID] = true
	s.trials = append(s.trials, t)
}

// Tried reports whether a trial has that ID.
func (s *Search) Tried(id string) bool { return s.tried[id] }

// Trials lists the trials in the order that they were made.
func (s *Search) Trials() []Trial { return s.trials }

// Ranking lists the trials that worked, best first, except that a barred one leads only if all are barred.
func (s *Search) Ranking() []Trial {
	ranking := slices.DeleteFunc(slices.Clone(s.trials), func(t Trial) bool { return t.Failure != nil })
	slices.SortStableFunc(ranking, func(a, b Trial) int { return cmp.Compare(b.Score, a.Score) })
	if i := slices.IndexFunc(ranking, func(t Trial) bool { return t.Barred == "" }); i > 0 {
		leader := ranking[i]
		ranking = slices.Insert(slices.Delete(ranking, i, i+1), 0, leader)
	}
	return ranking
}

// SinceProgress is the number of trials since one gained on all before it.
func (s *Search) SinceProgress() int {
	since, best := 0, 0.0
	for _, t := range s.trials {
		since++
		if t.Score > best*minProgress && t.Barred == "" {
			since = 0
			best = t.Score
		}
	}
	return since
}

// Next gives a trial to make, with no score yet. It reports false where it finds no untried candidate.
func (s *Search) Next() (Trial, bool) {
	for len(s.seeds) > 0 {
		seed := s.space.Nearest(s.seeds[0])
		s.seeds = s.seeds[1:]
		if a, ok := s.untried(seed); ok {
			return Trial{ID: a.ID, Point: seed}, true
		}
	}
	ranking := s.Ranking()
	for _, base := range s.bases(ranking) {
		if t, ok := s.bestNeighbour(base); ok {
			return t, true
		}
	}
	return s.jump(ranking)
}

func (s *Search) assess(p Point) (Assessment, bool) { return s.guide.Assess(s.space.Candidate(p)) }

func (s *Search) untried(p Point) (Assessment, bool) {
	a, ok := s.assess(p)
	return a, ok && !s.tried[a.ID]
}

// bases lists the trials to step from, the one whose turn it is first.
func (s *Search) bases(ranking []Trial) []Trial {
	best := ranking[:min(len(ranking), maxBases)]
	period, share := familyTurn, familyShare
	// While every trial is barred, a slower family is as likely to hold the winner.
	if len(ranking) > 0 && ranking[0].Barred != "" {
		period, share = 2, 0
	}
	if len(s.trials)%period != 0 {
		return best
	}
	families := s.bestOfFamilies(ranking, share)
	if len(families) < 2 {
		return best
	}
	turn := len(s.trials) / period % (len(families) - 1)
	return append([]Trial{families[1+turn]}, best...)
}

// bestOfFamilies gives each family's first trial in a ranking, down to a share of the first score.
func (s *Search) bestOfFamilies(ranking []Trial, share float64) (best []Trial) {
	seen := map[string]bool{}
	for _, t := range ranking {
		if t.Score < share*ranking[0].Score {
			break
		}
		if a, _ := s.assess(t.Point); !seen[a.Family] {
			seen[a.Family] = true
			best = append(best, t)
		}
	}
	return best
}

// bestNeighbour is the most promising untried candidate that differs from a trial in one parameter.
func (s *Search) bestNeighbour(base Trial) (next Trial, found bool) {
	here, _ := s.assess(base.Point)
	lowest := math.Inf(1)
	for i, axis := range s.space {
		axisPenalty, valuePenalty := s.penalties(i)
		for value := range axis.Values {
			p := slices.Clone(base.Point)
			p[i] = value
			a, ok := s.untried(p)
			if !ok || a.Cost > maxCostRatio*here.Cost {
				continue
			}
			distance := min(math.Abs(float64(value-base.Point[i])), 4)
			rank := (1+axisPenalty)/cmp.Or(axis.Weight, 1) + valuePenalty[value] + 0.1*distance + 10*math.Log(a.Cost/here.Cost)
			if rank < lowest {
				lowest = rank
				next, found = Trial{ID: a.ID, Point: p, Moved: axis.Name}, true
			}
		}
	}
	return next, found
}

// penalties count the changes of an axis that gained nothing, in all and to each value. A large loss counts more.
func (s *Search) penalties(axis int) (total float64, byValue []float64) {
	byValue = make([]float64, len(s.space[axis].Values))
	best := 0.0
	for _, t := range s.trials {
		if t.Barred != "" {
			t.Score = min(t.Score, best)
		}
		if t.Moved == s.space[axis].Name && t.Score > best*minProgress {
			total = max(0, total-1)
		} else if t.Moved == s.space[axis].Name {
			total++
			byValue[t.Point[axis]] += 1 + min(4, 20*(1-t.Score/max(best, t.Score, math.SmallestNonzeroFloat64)))
		}
		best = max(best, t.Score)
	}
	return total, byValue
}

// jump changes several parameters of a good trial at once: a few at first, then all of them. With nothing that works
// yet, that is how a valid candidate is found in a space that holds none of the seeds.
func (s *Search) jump(ranking []Trial) (Trial, bool) {
	const attempts = 4000
	for attempt := range attempts {
		p := make(Point, len(s.space))
		changes := len(s.space)
		maxCost := math.Inf(1)
		if len(ranking) > 0 && attempt < attempts/2 {
			base := ranking[s.random.IntN(min(len(ranking), maxBases))]
			here, _ := s.assess(base.Point)
			copy(p, base.Point)
			changes = min(changes, 2+attempt/200)
			maxCost = maxCostRatio * here.Cost
		}
		for _, i := range s.random.Perm(len(s.space))[:changes] {
			p[i] = s.random.IntN(len(s.space[i].Values))
		}
		if a, ok := s.untried(p); ok && a.Cost <= maxCost {
			return Trial{ID: a.ID, Point: p}, true
		}
	}
	return Trial{}, false
}

// Step is a point in a search: after so many candidates, the best was Gain times as fast as the first.
type Step struct {
	Candidates int     `json:"candidates"`
	Gain       float64 `json:"gain"`
}
