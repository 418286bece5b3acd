package space

import (
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/base/intmath"
)

// A core as the model has it: two multiply-adds and two loads a cycle, and four cycles to a result.
const (
	perCycle = 2.0
	latency  = 4.0
	// handover is the cycles that it takes to start and join spinning threads.
	handover = 1200
)

// cycles is a rough guess at a plan's time. It sees the registers, the edges, the copies and the threads, but hardly
// the caches: it orders tiles and drops hopeless plans, and leaves the rest to measurement.
func (g Guide) cycles(p kernel.Plan) float64 {
	v := kernel.ViewOf(g.Problem, p.Swap)
	rows, cols, depth, lanes := float64(v.Rows), float64(v.Cols), float64(v.Depth), float64(p.Lanes(v))
	blocks := 1.0
	if p.Form != kernel.Baked {
		blocks = float64(intmath.CeilDiv(v.Depth, max(p.DepthU, 256)))
	}
	total := 0.0
	for _, down := range pieces(v.Rows, p.TileRows(v)) {
		for _, across := range pieces(v.Cols, p.ThreadTile[1]) {
			h, w := float64(intmath.CeilDiv(down.size, p.RowUnit(v))), float64(across.size)
			step := max(h*w/perCycle, (h+w)/perCycle, latency) + 0.04*(h+w)
			if p.Form == kernel.Outer && p.VectorBits == 512 {
				step += 0.08 * h // Each vector is a line from the second-level cache.
			}
			step *= g.crowding(p, v, down.size, across.size)
			tile := depth*step + blocks*(h*w+10)
			if p.Form == kernel.Dot {
				tile = depth/lanes*step + blocks*(2*h*w+30)
			} else if down.size < p.Lanes(v) {
				tile += blocks * float64(down.size) * w
			}
			total += float64(down.count) * float64(across.count) * tile
		}
	}
	// Cycles to move an element through a transposing copy.
	turn := float64(v.Real) / 12
	if v.XAlongK != (p.Form == kernel.Dot) {
		total += rows * depth * turn
	}
	if p.Form == kernel.Baked {
		return total
	}
	if p.Form == kernel.Dot && !v.YAlongK {
		total += cols * depth * turn
	} else if v.Narrow {
		total += cols * depth * turn / 2
	}
	if p.Swap {
		total += rows * cols * 2 * turn
	}
	const driver = 150
	if p.Threads == 1 {
		return total + driver
	}
	// Tasks hold whole tiles, so the largest has more than its share.
	largest := func(size, tile, tasks int) float64 {
		return float64(tasks*min(size, intmath.CeilDiv(intmath.CeilDiv(size, tile), tasks)*tile)) / float64(size)
	}
	total *= largest(v.Rows, p.TileRows(v), p.Tasks[0]) * largest(v.Cols, p.ThreadTile[1], p.Tasks[1])
	return total/float64(p.Threads) + float64(p.Tasks[2]-1)*rows*cols*turn + handover + driver
}

// crowding is how much slower a tile runs for the lines that it reads in place, where all fall in one set of the
// first-level cache. The other operand needs a way too.
func (g Guide) crowding(p kernel.Plan, v kernel.View, rows, cols int) float64 {
	const ways, span = 8, 4096
	x, y := g.Problem.LDA, g.Problem.LDB
	if p.Swap {
		x, y = y, x
	}
	lines := 0
	if v.XAlongK && p.PackX == kernel.InPlace && x*g.Problem.AType.Size()%span == 0 {
		lines += rows
	}
	if v.YAlongK && p.PackY == kernel.InPlace && y*g.Problem.AType.Size()%span == 0 {
		lines += cols
	}
	switch {
	case lines > ways:
		return 1.4
	case lines == ways:
		return 1.08
	}
	return 1
}

type piece struct{ size, count int }

func pieces(total, size int) []piece {
	if total%size == 0 {
		return []piece{{size, total / size}}
	}
	return []piece{{size, total / size}, {total % size, 1}}
}
