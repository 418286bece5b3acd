package kernel

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gemmtune/internal/tuning/search"
)

func (tiled) fit(g Guide, p Plan, c search.Candidate) (Plan, error) {
	p.Kernel.fields().read(c)
	p.Kernel.Overlap = Overlap(c["Overlap"])
	return g.fitTiling(p)
}

func (g Guide) fitTiling(p Plan) (Plan, error) {
	t := &p.Kernel
	if !Clusters(g.GPU) {
		t.Overlap, t.SplitK = NoOverlap, 1
	}
	if t.SplitK == 0 {
		t.SplitK = g.bestSplit(p)
	}
	if err := p.Check(g.Problem, g.GPU); err != nil {
		return p, err
	}
	// Stages beyond the tiles would stay empty.
	tiles := p.Layout(g.Problem).Tiles
	t.Stages = min(t.Stages, tiles+1)
	t.Prefetch = min(t.Prefetch, tiles)
	if t.Overlap == NoOverlap || p.Pad || g.Problem.Pointers {
		t.Prefetch = 0
	}
	return p, nil
}

func (g Guide) bestSplit(p Plan) int {
	p.Kernel.SplitK = 1
	if !Offers(p.Family, g.Problem, g.GPU) || !p.Kernel.inRange() {
		return 1 // It has no layout.
	}
	best, lowest := 1, math.Inf(1)
	for ; p.Kernel.SplitK <= maxCluster; p.Kernel.SplitK++ {
		l := p.Layout(g.Problem)
		if l.checkLimits(p.Pad, g.Problem, g.GPU) != nil {
			continue
		}
		cost := g.cost(p, l)
		if cost > 2*lowest {
			break
		} else if cost < lowest {
			best, lowest = p.Kernel.SplitK, cost
		}
	}
	return best
}

func (f tiled) clocks(g Guide, p Plan, l Layout) float64 {
	const clusterClocks, stageClocks = 900, 60
	t, size := p.Kernel, float64(g.Problem.AType.Size())
	m, n, k := float64(l.BlockM), float64(l.BlockN), float64(l.BlockK)
	split := float64(t.SplitK)
	resident := float64(max(1, min(l.residentBlocks(), g.GPU.Shared/(l.Shared+reservedShared))))
	waves := math.Ceil(g.blocks(l.BlockM, l.BlockN, t.SplitK) / g.usableProcessors(split, resident))
	resident = min(resident, waves)
	warps := resident * float64(l.Threads) / 32

	arithmetic, reads := f.work(g.GPU.Rates(), m*n*k, (m*float64(t.GroupN)+n*float64(t.GroupM))*k, size)
	copies := float64((l.A.Copies+l.B.Copies)*l.Threads) / 32
	loaded := (min(m, float64(g.Problem.M)) + min(n, float64(g.Problem.N))) * k * size
	// Four warps fill a processor's pipes, and more hide their waits.
	busy := min(warps, 4) / 4 * warps / (warps + 1)
	stage := overlapped(arithmetic/busy, (reads+(m+n)*k)*size/sharedBytes, loaded/cacheBytes, 3*copies/busy) + stageClocks/resident
	ahead := float64(t.Stages - 1)
	if min(l.A.Bytes, l.B.Bytes) == 2 {
		ahead = 1
	}
	tiles := float64(l.Tiles)
	loop := overlapped(tiles*stage, max(0, tiles-ahead)*memoryLatency/ahead/resident)

	sumBytes := m * n * max(4, size)
	finish := 2*sumBytes*float64(t.GroupK)/sharedBytes + m*n*float64(g.Problem.CType.Size())/cacheBytes/split
	waits := memoryLatency + 150*m*n/float64(l.Threads*4*t.SplitK) + 8*float64(t.GroupK)
	if split > 1 {
		finish += sumBytes / cacheBytes
		waits += clusterClocks
	}
	return waves*(loop+finish) + math.Ceil(waves/resident)*waits
}

// seedRanges are the values that up to count seeds are drawn from. workers are those of a block.
type seedRanges struct {
	tileM, tileN, groupM, groupN, groupK, workers []int
	count                                         int
}

// seeds are the best guess for each size of block. Padded and plain ones take turns.
func (f tiled) seeds(g Guide) (seeds []search.Candidate) {
	rankings := [][]costedPlan{f.rankBlocks(g, false)}
	if (Plan{Pad: true}).alignments(g.Problem).canPad(g.Problem) {
		rankings = append(rankings, f.rankBlocks(g, true))
	}
	for rank := range f.seedRanges().count {
		for _, ranking := range rankings {
			if rank < len(ranking) {
				seeds = append(seeds, launchVariants(ranking[rank].plan)...)
			}
		}
	}
	return seeds
}

func (f tiled) rankBlocks(g Guide, pad bool) []costedPlan {
	best := map[[3]int]costedPlan{}
	for t := range f.seedRanges().tilings {
		p := Plan{Family: f.name(), Pad: pad, Kernel: t}
		l := f.layout(p, g.Problem)
		// Skip blocks that lie mostly outside the problem, and could be smaller.
		if t.TileM*t.GroupM > 1 && l.BlockM >= 2*int(g.Problem.M) || t.TileN*t.GroupN > 1 && l.BlockN >= 2*int(g.Problem.N) ||
			t.GroupK > 1 && l.BlockK >= 2*int(g.Problem.K) {
			continue
		}
		block := [3]int{l.BlockM, l.BlockN, l.Threads}
		if next := g.bestPipeline(p); next.cost < cmp.Or(best[block].cost, math.Inf(1)) {
			best[block] = next
		}
	}
	ranking := slices.Collect(maps.Values(best))
	sortByCost(ranking)
	return ranking
}

// tilings yields the ways to divide a block among its workers.
func (r seedRanges) tilings(yield func(Tiling) bool) {
	t := Tiling{Steps: 1, Stages: 2, SplitK: 1, Overlap: Early}
	for _, t.TileM = range r.tileM {
		for _, t.TileN = range r.tileN {
			for _, t.GroupM = range r.groupM {
				for _, t.GroupN = range r.groupN {
					for _, t.GroupK = range r.groupK {
						if slices.Contains(r.workers, t.GroupM*t.GroupN*t.GroupK) && !yield(t) {
							return
						}
					}
				}
			}
		}
	}
}

// bestPipeline gives a block the steps, stages and split that look best.
func (g Guide) bestPipeline(block Plan) costedPlan {
	best := costedPlan{cost: math.Inf(1)}
	block.Kernel.SplitK = 0
	for _, block.Kernel.Steps = range []int{1, 2, 4, 8} {
		for _, block.Kernel.Stages = range []int{3, 5} {
			p, err := g.fitTiling(block)
			if err != nil {
				continue
			}
			if cost := g.cost(p, p.Layout(g.Problem)); cost < best.cost {
				best = costedPlan{p, cost}
			}
		}
	}
	return best
}

// launchVariants are a few ways to launch one kernel, since they cost no build. A split of 0 is chosen anew for each tile.
func launchVariants(p Plan) []search.Candidate {
	variant := func(split int, overlap Overlap) search.Candidate {
		t := p.Kernel
		t.SplitK = split
		t.Prefetch = 4
		c := t.fields().candidate(p)
		c["Overlap"] = string(overlap)
		return c
	}
	split, overlap := p.Kernel.SplitK, p.Kernel.Overlap
	return []search.Candidate{variant(0, overlap), variant(2*split, overlap), variant(max(1, split/2), overlap), variant(0, Late)}
}
