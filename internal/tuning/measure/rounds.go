package measure

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// minVisits come before an interval is believed to be narrow.
	minVisits = 12
	// maxLost is the share of a visit that may go to other work.
	maxLost = 0.1
	// maxWidth caps the extra visits for a wide interval, so that one very noisy problem cannot take all the time.
	maxWidth = 0.08
)

// OneVisit is the rule for one visit. With three pairs, a cold first one does not move the median.
func OneVisit(p Pairs, elapsed time.Duration) bool {
	return p.Len() >= 4 || p.Len() == 3 && elapsed > 200*time.Millisecond
}

// Visit is the pairs of one occasion. One without pairs ends its problem's visits.
type Visit struct {
	Pairs
	// Lost is the share of its time in which the cores were given to other work.
	Lost float64
}

func (v Visit) disturbed() bool { return v.Lost > maxLost }

// Rounds times several problems in turns, so that the visits of each are spread over the time of all.
type Rounds struct {
	// Precision is how far to either side of the median an interval may reach.
	Precision float64
	// TimeEach is the time for a problem on average. Disturbed visits are made up for, until MaxTimeEach has passed for each.
	TimeEach, MaxTimeEach time.Duration
	// Progress is told the share of the time that is used.
	Progress func(float64)
}

// Finding is what the rounds found for one problem.
type Finding struct {
	Visits
	// Disturbed says that most of the visits were, since too few others could be had.
	Disturbed bool
}

// problem is a problem's state while the rounds go on.
type problem struct {
	visits          []Visit
	pairs           int
	undisturbed     []visitSummary
	precise, failed bool
	// last is the length of its last visit, and due its place in the queue.
	last time.Duration
	due  float64
}

// Run visits n problems until all are precise or time is up, and a noisy one more often. One that is precise early goes on,
// since the machine may only have been steady for a while. Each gets MinPairs, however slow.
// visit is told whether it is the problem's first.
func (r Rounds) Run(n int, visit func(i int, first bool) (Visit, error)) ([]Finding, error) {
	problems := make([]problem, n)
	var undisturbed, all time.Duration
	allowed, limit := time.Duration(n)*r.TimeEach, time.Duration(n)*r.MaxTimeEach
	for {
		i := next(problems, min(allowed-undisturbed, limit-all))
		if i < 0 {
			break
		}
		p := &problems[i]
		start := time.Now()
		v, err := visit(i, p.pairs == 0)
		if err != nil {
			return nil, err
		}
		p.last = time.Since(start)
		charge := p.last
		if p.pairs < MinPairs { // What a slow problem must have is not taken from the others.
			charge = min(charge, r.TimeEach/2)
		}
		all += charge
		if !v.disturbed() {
			undisturbed += charge
		}
		p.add(v, r.Precision)
		r.Progress(max(undisturbed.Seconds()/allowed.Seconds(), all.Seconds()/limit.Seconds()))
	}
	findings := make([]Finding, n)
	for i, p := range problems {
		findings[i] = p.finding()
	}
	return findings, nil
}

// next is the problem whose turn it is, or -1.
func next(problems []problem, left time.Duration) int {
	first, wanted := -1, false
	for i, p := range problems {
		if p.failed || p.pairs >= MinPairs && p.last > left {
			continue
		}
		wanted = wanted || !p.precise
		if first < 0 || p.due < problems[first].due {
			first = i
		}
	}
	if !wanted {
		return -1
	}
	return first
}

func (p *problem) add(v Visit, precision float64) {
	if v.Len() == 0 {
		*p = problem{failed: true}
		return
	}
	p.visits = append(p.visits, v)
	p.pairs += v.Len()
	if !v.disturbed() {
		p.undisturbed = append(p.undisturbed, summarizeVisit(v.Pairs))
	}
	width := math.Inf(1)
	if len(p.undisturbed) >= minVisits {
		i := summarizeVisits(p.undisturbed)
		width = max(i.High-i.Median, i.Median-i.Low) / i.Median
	}
	p.precise = width <= precision
	p.due += p.last.Seconds() / min(max(width, precision), maxWidth)
}

// finding keeps the undisturbed visits or, where they give no interval, the less disturbed half. Times play no part in
// the choice, so it favours neither side.
func (p problem) finding() (f Finding) {
	kept := len(p.undisturbed)
	if kept < MinPairs {
		kept = min(len(p.visits), max(MinPairs, len(p.visits)/2))
	}
	byLoss := slices.SortedStableFunc(slices.Values(p.visits), func(a, b Visit) int { return cmp.Compare(a.Lost, b.Lost) })
	for _, v := range p.visits {
		if v.Lost <= byLoss[kept-1].Lost {
			f.Visits = append(f.Visits, v.Pairs)
		}
	}
	f.Disturbed = 2*len(p.undisturbed) < kept
	return f
}
