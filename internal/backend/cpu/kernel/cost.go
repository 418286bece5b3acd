package kernel

import (
	"gemmtune/internal/base/intmath"
)

// The model of a core: two multiply-adds and two loads a cycle, and four cycles to a result. It hardly sees the caches.
const (
	perCycle = 2.0
	latency  = 4.0
)

func (t tiles) registers() float64 { return float64(t.height * t.cols) }

// stepCycles is the time to load a tile's operands once and multiply them.
func (t tiles) stepCycles() float64 {
	loads := float64(t.height + t.cols)
	return max(t.registers()/perCycle, loads/perCycle, latency) + 0.04*loads
}

// transposeCycles is the time to move a matrix through a transposing copy.
func (v View) transposeCycles(rows, cols int) float64 {
	return float64(rows) * float64(cols) * (float64(v.SumBytes) / 12)
}

// depthBlocks is how often a blocked plan's tiles go to C.
func (p Plan) depthBlocks(v View) float64 {
	return float64(intmath.CeilDiv(v.Depth, max(p.DepthU, 256)))
}

// wantedShare is about how many of the tiles have an element of the triangle.
func (p Plan) wantedShare(v View) float64 {
	return min(1, float64(v.Rows+p.TileRows(v)+p.ThreadTile[1])/float64(2*v.Rows))
}

// packingCycles is the time of the copies that every plan of the family makes.
func (f blocked) packingCycles(v View) (cycles float64) {
	x, y := v.transposeCycles(v.Rows, v.Depth), v.transposeCycles(v.Cols, v.Depth)
	if f.mustPackX(v) {
		cycles += x
	}
	if v.gathersY || (f.vectorsAlongK || f.inPairs) && !v.YAlongK {
		cycles += y
	} else if f.mustPackY(v) {
		cycles += y / 2
	}
	if f.inPairs {
		return cycles / 3 // Half the bytes, in wider vectors.
	}
	return cycles
}

// withDriver adds the driver's copies to the cycles of the micro-kernels, and divides both among the threads.
func (f blocked) withDriver(cycles float64, p Plan, v View) float64 {
	if v.Triangle {
		cycles *= p.wantedShare(v)
	}
	cycles += f.packingCycles(v)
	if p.Swap {
		cycles += 2 * v.transposeCycles(v.Rows, v.Cols)
	}
	// The cycles to enter the driver, and to start and join spinning threads.
	const call, forkJoin = 150, 1200
	if p.Threads == 1 {
		return cycles + call
	}
	// Tasks hold whole tiles, so the largest has more than its share.
	imbalance := func(size, tile, tasks int) float64 {
		return float64(tasks*min(size, intmath.CeilDiv(size, tile*tasks)*tile)) / float64(size)
	}
	cycles *= imbalance(v.Rows, p.TileRows(v), p.Tasks[0]) * imbalance(v.Cols, p.ThreadTile[1], p.Tasks[1])
	return cycles/float64(p.Threads) + v.transposeCycles((p.Tasks[2]-1)*v.Rows, v.Cols) + forkJoin + call
}

// setConflicts is how much slower a tile runs where the lines that it reads in place all fall in one set of the
// first-level cache. The other operand needs a way too.
func (g Guide) setConflicts(p Plan, v View, t tiles) float64 {
	const ways, span = 8, 4096
	x, y := g.Problem.LDA, g.Problem.LDB
	if p.Swap {
		x, y = y, x
	}
	lines := 0
	if v.XAlongK && p.PackX == InPlace && x*g.Problem.AType.Size()%span == 0 {
		lines += t.rows
	}
	if v.YAlongK && p.PackY == InPlace && y*g.Problem.AType.Size()%span == 0 {
		lines += t.cols
	}
	switch {
	case lines > ways:
		return 1.4
	case lines == ways:
		return 1.08
	}
	return 1
}
