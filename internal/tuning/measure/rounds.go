package measure

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// leastVisits come before an interval is believed to be narrow.
	leastVisits = 12
	// mostLost is the share of a visit that may go to other work.
	mostLost = 0.1
	// widest is the reach beyond which an interval earns no more visits, so that a hopeless one cannot take all the time.
	widest = 0.08
)

// Brief is the rule for one visit. Three pairs outvote a cold first one.
func Brief(p Pairs, elapsed time.Duration) bool {
	return p.Len() >= 4 || p.Len() == 3 && elapsed > 200*time.Millisecond
}

// Visit is the pairs of one occasion. One without pairs ends its subject's visits.
type Visit struct {
	Pairs
	// Lost is the share of its time in which the cores were given to other work.
	Lost float64
}

func (v Visit) disturbed() bool { return v.Lost > mostLost }

// Rounds times several subjects in turns, so that the visits of each are spread over the time of all.
type Rounds struct {
	// Precision is how far to either side of the median an interval may reach.
	Precision float64
	// Each is the time for a subject on average. Disturbed visits are made up for, until Most has passed for each.
	Each, Most time.Duration
	// Progress is told the share of the time that is used.
	Progress func(float64)
}

// Finding is what the rounds found for one subject.
type Finding struct {
	Visits
	// Disturbed says that most of the visits were, since too few others could be had.
	Disturbed bool
}

// subject is one while the rounds go on.
type subject struct {
	visits []Visit
	pairs  int
	// calm is what its undisturbed visits say.
	calm []reading
	// A void subject cannot be timed.
	precise, void bool
	// last is the length of its last visit, and due its place in the queue.
	last time.Duration
	due  float64
}

// Run visits n subjects until all are precise or time is up, and a noisy one more often. One that is precise early goes on,
// since it may only have met a steady spell. Each gets MinPairs, however slow. visit is told whether it is the subject's first.
func (r Rounds) Run(n int, visit func(i int, first bool) (Visit, error)) ([]Finding, error) {
	subjects := make([]subject, n)
	var calm, all time.Duration
	allowed, most := time.Duration(n)*r.Each, time.Duration(n)*r.Most
	for {
		i := next(subjects, min(allowed-calm, most-all))
		if i < 0 {
			break
		}
		s, start := &subjects[i], time.Now()
		v, err := visit(i, s.pairs == 0)
		if err != nil {
			return nil, err
		}
		s.last = time.Since(start)
		charge := s.last
		if s.pairs < MinPairs { // What a slow subject must have is not taken from the others.
			charge = min(charge, r.Each/2)
		}
		if all += charge; !v.disturbed() {
			calm += charge
		}
		s.add(v, r.Precision)
		r.Progress(max(calm.Seconds()/allowed.Seconds(), all.Seconds()/most.Seconds()))
	}
	findings := make([]Finding, n)
	for i, s := range subjects {
		findings[i] = s.finding()
	}
	return findings, nil
}

// next is the subject whose turn it is, or -1.
func next(subjects []subject, left time.Duration) int {
	first, wanted := -1, false
	for i, s := range subjects {
		if s.void || s.pairs >= MinPairs && s.last > left {
			continue
		}
		if wanted = wanted || !s.precise; first < 0 || s.due < subjects[first].due {
			first = i
		}
	}
	if !wanted {
		return -1
	}
	return first
}

func (s *subject) add(v Visit, precision float64) {
	if v.Len() == 0 {
		*s = subject{void: true}
		return
	}
	if s.visits, s.pairs = append(s.visits, v), s.pairs+v.Len(); !v.disturbed() {
		s.calm = append(s.calm, read(v.Pairs))
	}
	reach := math.Inf(1)
	if len(s.calm) >= leastVisits {
		i := summarizeVisits(s.calm)
		reach = max(i.High-i.Median, i.Median-i.Low) / i.Median
	}
	s.precise = reach <= precision
	s.due += s.last.Seconds() / min(max(reach, precision), widest)
}

// finding keeps the undisturbed visits or, where they give no interval, the less disturbed half. Times play no part in
// the choice, so it favours neither rival.
func (s subject) finding() (f Finding) {
	kept := len(s.calm)
	if kept < MinPairs {
		kept = min(len(s.visits), max(MinPairs, len(s.visits)/2))
	}
	byLoss := slices.SortedStableFunc(slices.Values(s.visits), func(a, b Visit) int { return cmp.Compare(a.Lost, b.Lost) })
	for _, v := range s.visits {
		if v.Lost <= byLoss[kept-1].Lost {
			f.Visits = append(f.Visits, v.Pairs)
		}
	}
	f.Disturbed = 2*len(s.calm) < kept
	return f
}
