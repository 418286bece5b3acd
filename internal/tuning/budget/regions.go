package budget

import "time"

const (
	// Waves is how often problems are searched. A wave takes those that the earlier waves' regions left out.
	Waves = 6
	// minSearch is the least time for each problem at which all are searched.
	minSearch = 2 * time.Second
	// A region whose probes all win takes probesPerRegion, each with probeOverhead besides its calls.
	probesPerRegion = 8
	probeOverhead   = 200 * time.Millisecond
	// maxRegionShare is the most of the time that is kept for probes.
	maxRegionShare = 0.3
)

// NeedsGroups reports whether so many problems are too many to search each.
func (b Budget) NeedsGroups(problems int) bool { return time.Duration(problems)*minSearch > b.Total }

// LaterWaves is the time that a wave leaves to those after it: what the problems that it puts off will need, and some
// for those that its regions turn out not to serve.
func LaterWaves(putOff []Problem, left time.Duration) time.Duration {
	needed := left / 5
	for _, p := range putOff {
		needed += min(p.minPassTime()+p.regionTime(), left)
	}
	return max(0, min(needed, left*3/5))
}

func (p Problem) regionTime() time.Duration {
	return probesPerRegion * (probeOverhead + p.minDeviceTime())
}

// RegionYield is the program's time that a winner with this speed-up saves, for each second of its probes.
func RegionYield(p Problem, speedup float64) float64 {
	return p.Weight * (1 - 1/speedup) / p.regionTime().Seconds()
}

// RegionReserve is the time that the searches leave to the probes, after one shortest pass each.
func RegionReserve(problems []Problem, left time.Duration) time.Duration {
	var wanted time.Duration
	spare := left
	for _, p := range problems {
		wanted += min(p.regionTime(), left)
		spare -= min(p.minPassTime(), left)
	}
	return max(0, min(wanted, spare, time.Duration(maxRegionShare*float64(left))))
}

// ProbeLimit is the longest that one probe around a problem may take, or 0 where there is no time for its region.
func ProbeLimit(p Problem, left time.Duration) time.Duration {
	if left < p.regionTime()/2 {
		return 0
	}
	return left / 3
}

// VariantReserve is the time that the logged problems leave to the variants that the user asked for.
func (b Budget) VariantReserve(logged, asked int) time.Duration {
	return min(b.Total/2, b.Total/time.Duration(max(1, logged+asked))*time.Duration(asked))
}

// VariantSearch is the search time for the next of so many variants, or 0 where it would leave none for its probes.
func VariantSearch(p Problem, left time.Duration, waiting int) time.Duration {
	if left < p.minPassTime()+p.regionTime()/2 {
		return 0
	}
	return max(p.minPassTime(), min(left/time.Duration(waiting)*7/10, left-p.regionTime()))
}
