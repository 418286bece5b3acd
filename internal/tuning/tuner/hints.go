package tuner

import (
	"cmp"
	"math"
	"slices"

	"gemmtune/internal/tuning/search"
)

// shelf is units by type and volume, so that like ones stand near each other.
type shelf []*unit

func byVolume(a, b *unit) int {
	volume := func(u *unit) float64 { return float64(u.M) * float64(u.N) * float64(u.K) }
	return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(volume(a), volume(b)))
}

func newShelf(units []*unit) shelf { return slices.SortedStableFunc(slices.Values(units), byVolume) }

// hints are the winners of the problems most like u. Looking only so far keeps a long log's cost linear.
func (s shelf) hints(u *unit) []search.Candidate {
	const wanted, furthest, around = 2, 3.0, 250
	type neighbour struct {
		distance float64
		winner   search.Candidate
	}
	var nearest []neighbour
	gap := func(a, b int64) float64 { return math.Abs(math.Log(float64(a) / float64(b))) }
	place, _ := slices.BinarySearchFunc(s, u, byVolume)
	for _, other := range s[max(0, place-around):min(len(s), place+around)] {
		if other == u || other.Winner == nil || other.Kind != u.Kind {
			continue
		}
		n := neighbour{gap(u.M, other.M) + gap(u.N, other.N) + gap(u.K, other.K), other.Winner.Candidate}
		at := len(nearest)
		for at > 0 && nearest[at-1].distance > n.distance {
			at--
		}
		if at < wanted && n.distance < furthest {
			nearest = slices.Insert(nearest, at, n)
		}
	}
	var winners []search.Candidate
	for _, n := range nearest[:min(wanted, len(nearest))] {
		winners = append(winners, n.winner)
	}
	return winners
}
