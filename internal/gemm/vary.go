package gemm

import (
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
)

// maxVaryRatio bounds HIGH over LOW, since each factor of two may cost a search.
const maxVaryRatio = 1 << 20

// Vary is the sizes that a user expects in one dimension.
type Vary struct {
	Along     Dimension
	Low, High int64
}

// ParseVary reads the value of --vary: items such as m=5000..20000, with commas between them.
func ParseVary(list string) (all []Vary, err error) {
	for item := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(list), " ", ""), ",") {
		if item == "" {
			continue
		}
		name, span, _ := strings.Cut(item, "=")
		from, to, _ := strings.Cut(span, "..")
		low, errLow := strconv.ParseInt(from, 10, 32)
		high, errHigh := strconv.ParseInt(to, 10, 32)
		switch {
		case !slices.Contains(Dimensions, Dimension(name)) || errLow != nil || errHigh != nil || low < 1 || low > high:
			return nil, fault.Input("--vary has %q; give m, n or k with its least and greatest size, as in m=5000..20000", item)
		case high/low > maxVaryRatio:
			return nil, fault.Input("--vary has %q, whose ends are more than the limit of %d times apart; narrow it", item, maxVaryRatio)
		}
		all = append(all, Vary{Dimension(name), low, high})
	}
	return all, nil
}

// Affected picks the jobs whose size lies between Low and High. Where none does, it picks those that have the heaviest
// job's size.
func (v Vary) Affected(jobs []Job) []Job {
	outside := func(j Job) bool { return j.Size(v.Along) < v.Low || j.Size(v.Along) > v.High }
	inside := slices.DeleteFunc(slices.Clone(jobs), outside)
	if len(inside) > 0 || len(jobs) == 0 {
		return inside
	}
	size := slices.MinFunc(jobs, HeavierFirst).Size(v.Along)
	return slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return j.Size(v.Along) != size })
}

// Centres are the sizes to tune beside those that are, in rising order, so that each size from Low to High is at most
// one of them and at least its half. A kernel nearly always holds down to half its size, and often not past its tile.
func (v Vary) Centres(tuned []int64) (centres []int64) {
	for size := v.High; size >= v.Low; {
		covers := func(centre int64) bool { return (centre+1)/2 <= size && size <= centre }
		centre := size
		if i := slices.IndexFunc(tuned, covers); i >= 0 {
			centre = tuned[i]
		} else {
			centres = append(centres, centre)
		}
		size = (centre+1)/2 - 1
	}
	slices.Reverse(centres)
	return centres
}
