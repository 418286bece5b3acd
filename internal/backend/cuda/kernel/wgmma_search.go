package kernel

import (
	"math"
	"strconv"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/tuning/search"
)

func (warpgroups) fit(g Guide, p Plan, c search.Candidate) (Plan, error) {
	p.Warpgroups.fields().read(c)
	p.Warpgroups.Swap, p.Warpgroups.Overlap = c["WgSwap"] == "true", Overlap(c["Overlap"])
	return g.fitWarpgroups(p)
}

func (g Guide) fitWarpgroups(p Plan) (Plan, error) {
	w := &p.Warpgroups
	if !Offers(p.Family, g.Problem, g.GPU) || !w.inRange() {
		return p, p.Check(g.Problem, g.GPU)
	}
	l := p.Layout(g.Problem)
	down, across := g.clusterTiles(*w)
	if w.Stages == 0 {
		const plenty = 16
		fitting := (sharedPerBlock(g.GPU, w.Resident) - l.buffersBytes(*w) - barrierBytes) / (l.StageBytes + barrierBytes)
		w.Stages = min(fitting, plenty, l.Tiles*int(g.waves(*w))+1)
	}
	if down == 1 { // Every band gives the same order.
		w.Band = maxBand
	}
	w.Band = min(w.Band, across)
	w.Prefetch = min(w.Prefetch, l.Tiles)
	if w.Overlap == NoOverlap || p.Pad {
		w.Prefetch = 0
	}
	return p, p.Check(g.Problem, g.GPU)
}

// sides are the result's sizes as the instruction sees them.
func (g Guide) sides(w Warpgroups) (rows, columns int) {
	if w.Swap {
		return int(g.Problem.N), int(g.Problem.M)
	}
	return int(g.Problem.M), int(g.Problem.N)
}

func (g Guide) clusterTiles(w Warpgroups) (down, across int) {
	rows, columns := g.sides(w)
	return intmath.CeilDiv(rows, w.blockRows()*w.ClusterRows), intmath.CeilDiv(columns, w.Columns*w.ClusterColumns)
}

func (g Guide) clusters(w Warpgroups) float64 {
	down, across := g.clusterTiles(w)
	return float64(down) * float64(across) * float64(g.Problem.Batch)
}

// waves is how many tiles the busiest block computes.
func (g Guide) waves(w Warpgroups) float64 {
	size, resident := float64(w.clusterSize()), float64(w.Resident)
	return math.Ceil(g.clusters(w) / max(1, math.Floor(g.usableProcessors(size, resident)*resident/size)))
}

func (warpgroups) clocks(g Guide, p Plan, l Layout) float64 {
	const tmaBytes, startClocks, clusterClocks = 45, 1500, 500
	w, t := p.Warpgroups, l.TMA
	rows, columns := g.sides(w)
	resident := min(float64(w.Resident), math.Ceil(g.clusters(w)*float64(w.clusterSize())/float64(g.GPU.Processors)))
	inside := func(o TMAOperand, size, sharers int) float64 {
		return float64(o.bytes) * min(1, float64(size)/float64(o.lines)) / float64(sharers)
	}
	loaded := inside(t.Left, rows, w.ClusterColumns) + inside(t.Right, columns, w.ClusterRows)
	// Loads are in flight only in the stages that no role is working on.
	ahead := max(1, float64(w.Stages-1-intmath.BoolToInt(t.converts)))
	stage := max(resident*overlapped(w.productClocks(p, t, resident), 0.7*loaded/tmaBytes, t.convertClocks(p)), resident*loaded/tmaBytes, memoryLatency/ahead)

	// Measured: a short pipeline does not hide the loads, and two blocks get in each other's way.
	if w.Stages < 4 && l.Tiles > w.Stages {
		stage *= 1 + 0.05*math.Pow(6, float64(3-w.Stages))
	}
	stage *= 1 + 0.08*(resident-1)

	// While one block finishes a tile, the other has the tensor cores.
	tile := float64(l.Tiles)*stage + finishClocks(l)/resident
	total := startClocks + memoryLatency + g.waves(w)*tile
	total += clusterClocks * math.Log2(float64(w.clusterSize()))
	if w.SplitK > 1 {
		total += g.waves(w) * (clusterClocks + 4*float64(l.BlockM*l.BlockN)/cacheBytes)
	}
	return total
}

// productClocks is the tensor cores' time on one stage of a block.
func (w Warpgroups) productClocks(p Plan, t TMALayout, resident float64) float64 {
	const steps, turnClocks = 4, 160
	columns := float64(w.Columns)
	// A narrow instruction waits for its left operand from shared memory.
	step := max(columns/2, (wgmmaRows+columns)/4)
	if p.Emulates() {
		step = 3 * max(columns/2, 24)
	}
	ofConsumer := float64(w.RowBlocks) * steps * step
	all := float64(w.Consumers) * ofConsumer
	if !t.promotes {
		return max(all, (ofConsumer+turnClocks/2)/resident)
	}
	// The other consumers use the tensor cores while one adds its sums.
	idle := float64(w.RowBlocks) * (turnClocks + columns) * float64(1+intmath.BoolToInt(p.Emulates()))
	return max(all, (ofConsumer+idle)/resident)
}

func (t TMALayout) convertClocks(p Plan) float64 {
	const splitClocks, realignBytes = 700, 24
	clocks := splitClocks * float64(intmath.BoolToInt(p.Emulates()))
	for _, o := range []TMAOperand{t.Left, t.Right} {
		if o.Raw {
			clocks += float64(o.bytes) / realignBytes
		}
	}
	return clocks
}

func finishClocks(l Layout) float64 {
	perElement := 0.03
	if l.TMA.StoreLines == 0 {
		perElement = 0.15
	} else if l.BytesD < widest {
		perElement = 0.08
	}
	return 400 + perElement*float64(l.BlockM*l.BlockN/l.SplitK)
}

// seeds are the best guess for each shape of block, each launched in two ways.
func (f warpgroups) seeds(g Guide) (seeds []search.Candidate) {
	const count = 32
	pads := []bool{false}
	if (Plan{Pad: true}).alignments(g.Problem).canPad(g.Problem) {
		pads = append(pads, true)
	}
	var ranking []costedPlan
	for _, pad := range pads {
		for w := range g.warpgroupBlocks {
			if best := g.bestCluster(Plan{Family: f.family, Pad: pad, Warpgroups: w}); !math.IsInf(best.cost, 1) {
				ranking = append(ranking, best)
			}
		}
	}
	sortByCost(ranking)
	for _, seed := range ranking[:min(count, len(ranking))] {
		w := seed.plan.Warpgroups
		w.Stages = 0 // The neighbours count theirs anew.
		for _, w.Overlap = range []Overlap{Early, Late} {
			c := w.fields().candidate(seed.plan)
			c["WgSwap"], c["Overlap"] = strconv.FormatBool(w.Swap), string(w.Overlap)
			seeds = append(seeds, c)
		}
	}
	return seeds
}

// warpgroupBlocks yields the shapes of block that do not lie mostly outside the problem.
func (g Guide) warpgroupBlocks(yield func(Warpgroups) bool) {
	w := Warpgroups{Band: 8, Overlap: Early, Prefetch: 4}
	for _, w.Swap = range []bool{false, true} {
		rows, columns := g.sides(w)
		for _, w.Columns = range []int{8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 256} {
			for w.Consumers = 1; w.Consumers <= 3; w.Consumers++ {
				for w.RowBlocks = 1; w.RowBlocks <= 3; w.RowBlocks++ {
					tooTall := w.blockRows() > wgmmaRows && w.blockRows() >= 2*rows
					tooWide := w.Columns > 8 && w.Columns >= 2*columns
					if !tooTall && !tooWide && w.RowBlocks*w.Columns/2 < maxRegisters && !yield(w) {
						return
					}
				}
			}
		}
	}
}

// bestCluster gives a block the cluster and the residency that look best.
func (g Guide) bestCluster(block Plan) costedPlan {
	best, w := costedPlan{cost: math.Inf(1)}, &block.Warpgroups
	for w.Resident = 1; w.Resident <= maxResident; w.Resident++ {
		for _, sharers := range [][2]int{{1, 1}, {2, 1}, {1, 2}, {2, 2}} {
			w.ClusterRows, w.ClusterColumns = sharers[0], sharers[1]
			for _, w.SplitK = range []int{1, 2, 3, 4, 6, 8} {
				p, err := g.fitWarpgroups(block)
				if err != nil {
					break
				}
				if cost := g.cost(p, p.Layout(g.Problem)); cost < best.cost {
					best = costedPlan{p, cost}
				}
				if g.waves(*w) > 2 {
					break // A further split would only add work.
				}
			}
		}
	}
	return best
}
