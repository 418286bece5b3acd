package space

import (
	"math"
	"slices"
	"sync"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/base/intmath"
)

// Guesses at a processor, in clocks and in bytes a clock.
const (
	launchClocks  = 1500
	memoryLatency = 1300
	clusterClocks = 900
	stageClocks   = 60
	cacheBytes    = 30
	sharedBytes   = 128
	// conversions is how many f32 become f64 in a clock.
	conversions = 16
)

// Cost guesses a legal plan's time, in clocks. It only puts candidates in order.
func (g Guide) Cost(p kernel.Plan) float64 {
	l := p.Layout(g.Problem)
	var clocks float64
	if p.Family == kernel.Lt {
		clocks = g.ltClocks(p.Lt)
	} else {
		clocks = g.kernelClocks(p, l)
	}
	if p.Pad {
		clocks += 2*launchClocks + l.Copied(g.Problem)/g.GPU.Bandwidth*g.GPU.Hz
	}
	return launchClocks + blend(clocks, g.GPU.Roofline(g.Problem)*g.GPU.Hz)
}

// blend is the time of things that go on at once, and never overlap perfectly.
func blend(times ...float64) float64 {
	sum := 0.0
	for _, t := range times {
		sum += t * t * t
	}
	return math.Cbrt(sum)
}

func (g Guide) blocks(m, n, split int) float64 {
	p := g.Problem
	return float64(intmath.CeilDiv(int(p.M), m)) * float64(intmath.CeilDiv(int(p.N), n)) * float64(p.Batch) * float64(split)
}

// kernelClocks is the time of the busiest processor.
func (g Guide) kernelClocks(p kernel.Plan, l kernel.Layout) float64 {
	t, size := p.Kernel, float64(g.Problem.AType.Size())
	m, n, k := float64(l.BlockM), float64(l.BlockN), float64(l.BlockK)
	resident := float64(max(1, min(l.Resident(), g.GPU.Shared/(l.Shared+1024))))
	// A cluster must fit into one group of about 16 processors, and what is left over stays idle.
	processors := float64(g.GPU.Processors)
	if t.SplitK > 2 {
		processors *= 0.95 * math.Floor(16*resident/float64(t.SplitK)) * float64(t.SplitK) / (16 * resident)
	}
	turns := math.Ceil(g.blocks(l.BlockM, l.BlockN, t.SplitK) / processors)
	resident = min(resident, turns)
	warps := resident * float64(l.Threads) / 32

	reads := (m*float64(t.GroupN) + n*float64(t.GroupM)) * k
	rates := g.GPU.Rates()
	var arithmetic float64
	switch {
	case p.Family == kernel.FMA:
		rate := rates.F32
		if size == 8 {
			rate = min(rates.F64, rates.F32/2)
		}
		arithmetic = (m*n*k + reads*size/8) / rate
		reads /= 2 // Neighbouring threads read the same words.
	case size == 2:
		arithmetic = m * n * k / (0.6 * rates.Narrow)
	case size == 4:
		arithmetic = blend(m*n*k/rates.F64, reads/conversions)
	default:
		arithmetic = m * n * k / rates.F64
	}
	copies := float64(l.A.Copies(l.BlockM, l.BlockK, int(size), l.Threads)+l.B.Copies(l.BlockN, l.BlockK, int(size), l.Threads)) * float64(l.Threads) / 32
	loaded := (min(m, float64(g.Problem.M)) + min(n, float64(g.Problem.N))) * k * size
	// Four warps fill a processor's pipes, and more hide their waits.
	busy := min(warps, 4) / 4 * warps / (warps + 1)
	stage := blend(arithmetic/busy, (reads+(m+n)*k)*size/sharedBytes, loaded/cacheBytes, 3*copies/busy) + stageClocks/resident
	ahead := float64(t.Stages - 1)
	if min(l.A.Bytes, l.B.Bytes) == 2 {
		ahead = 1
	}
	tiles := float64(l.Tiles)
	loop := blend(tiles*stage, max(0, tiles-ahead)*memoryLatency/ahead/resident)

	sums := m * n * float64(t.GroupK)
	finish := 2*sums*max(4, size)/sharedBytes + m*n*float64(g.Problem.CType.Size())/cacheBytes/float64(t.SplitK)
	waits := memoryLatency + 150*m*n/float64(l.Threads*4*t.SplitK) + 8*float64(t.GroupK)
	if t.SplitK > 1 {
		finish, waits = finish+m*n*max(4, size)/cacheBytes, waits+clusterClocks
	}
	return turns*(loop+finish) + math.Ceil(turns/resident)*waits
}

func (g Guide) ltClocks(a kernel.Algorithm) float64 {
	tile := [2]int{min(64, int(g.Problem.M)), min(64, int(g.Problem.N))}
	if a.Tile > 0 && a.Tile <= len(ltTiles()) {
		tile = ltTiles()[a.Tile-1]
	}
	m, n, split, size := float64(tile[0]), float64(tile[1]), max(1, a.SplitK), float64(g.Problem.AType.Size())
	turns := math.Ceil(g.blocks(tile[0], tile[1], split) / float64(g.GPU.Processors))
	depth := math.Ceil(float64(g.Problem.K)/float64(64*split))*64 + 128
	clocks := turns*depth*blend(m*n/g.GPU.Rates().For(g.Problem.Kind), (m+n)*size/(2*cacheBytes)) + 2*memoryLatency
	if split > 1 {
		clocks += 2*launchClocks + g.blocks(1, 1, split)*8/(cacheBytes*float64(g.GPU.Processors))
	}
	return clocks
}

// ltTiles gives the rows and columns of cuBLASLt's tiles, from number 1. After the first few they follow a rule.
var ltTiles = sync.OnceValue(func() [][2]int {
	tiles := [][2]int{
		{8, 8}, {8, 16}, {16, 8}, {8, 32}, {16, 16}, {32, 8}, {8, 64}, {16, 32}, {32, 16}, {64, 8}, {32, 32}, {32, 64}, {64, 32},
		{32, 128}, {64, 64}, {128, 32}, {64, 128}, {128, 64}, {64, 256}, {128, 128}, {256, 64}, {64, 512}, {128, 256}, {256, 128},
		{512, 64}, {64, 96}, {96, 64}, {96, 128}, {128, 160}, {160, 128}, {192, 128}, {128, 192}, {128, 96}, {32, 256}, {256, 32},
	}
	for _, rule := range []struct{ down, across, area int }{{8, 64, 192 * 256}, {64, 8, 256 * 256}} {
		for m := rule.down; m <= 768; m += rule.down {
			for n := rule.across; n <= 768 && m*n <= rule.area; n += rule.across {
				if !slices.Contains(tiles, [2]int{m, n}) {
					tiles = append(tiles, [2]int{m, n})
				}
			}
		}
	}
	return tiles
})
