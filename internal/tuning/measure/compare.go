package measure

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// Timer takes one sample, in seconds a call.
type Timer func(context.Context) (float64, error)

// Rule says when there are enough pairs.
type Rule func(p Pairs, elapsed time.Duration) bool

// Compare times two kernels in turns until the rule has enough pairs.
//
// Each goes first in one of every two pairs, in random order, so neither warm-up nor a periodic load favours one.
func Compare(ctx context.Context, old, candidate Timer, enough Rule) (Pairs, error) {
	var p Pairs
	timers := [2]Timer{old, candidate}
	first := 0
	for start := time.Now(); p.Len() == 0 || !enough(p, time.Since(start)); {
		first = 1 - first
		if p.Len()%2 == 0 {
			first = rand.IntN(2)
		}
		var seconds [2]float64
		for _, side := range [2]int{first, 1 - first} {
			var err error
			if seconds[side], err = timers[side](ctx); err != nil {
				return p, err
			}
		}
		p.Old, p.New = append(p.Old, seconds[0]), append(p.New, seconds[1])
	}
	return p, nil
}

// UntilRanked drops a candidate as soon as it is clearly behind, and takes more pairs the closer it comes.
// It ranks candidates; it proves nothing, so a winner still has to pass Precise.
func UntilRanked(limit time.Duration) Rule {
	// The speed-up below which the candidate is dropped, by the number of pairs so far.
	behind := []float64{0.7, 0.88, 0.95, 0.97, 0.985, 0.99, 1, 1, 1, 1, 1, 1, 1, 1}
	return func(p Pairs, elapsed time.Duration) bool {
		n, ratios := p.Len(), p.Ratios()
		switch {
		case n > len(behind) || elapsed > limit && (n > 1 || elapsed > 2*limit):
			return true
		case n < 3:
			return slices.Max(ratios) < behind[n-1]
		}
		return Median(ratios) < behind[n-1] || slices.Min(ratios) > 1.1
	}
}

// Precise takes pairs until the interval reaches no further than margin to either side of the median, or time is
// up. It takes at least MinPairs, and does not look at which side is ahead.
func Precise(margin float64, limit time.Duration) Rule {
	const minPrecisePairs, maxPairs = 15, 401
	return func(p Pairs, elapsed time.Duration) bool {
		if n := p.Len(); n < MinPairs || n >= maxPairs || elapsed > limit {
			return n >= MinPairs
		}
		s := p.Speedup()
		return p.Len() >= minPrecisePairs && s.Low >= s.Median*(1-margin) && s.High <= s.Median*(1+margin)
	}
}

// MinGain is the least gain worth an entry: less does not survive a move to another process and other buffers.
const MinGain = 1.02

// Wins reports a gain that is beyond the noise.
func (s Interval) Wins() bool { return s.Low > 1 && s.Median >= MinGain }

// Loses reports a loss that is beyond the noise.
func (s Interval) Loses() bool { return s.High < 1 && s.Median <= 1/MinGain }
