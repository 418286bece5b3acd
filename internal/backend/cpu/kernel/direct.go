package kernel

import "gemmtune/internal/tuning/search"

// The limits of direct.h.
const (
	// maxDirectBytes is for A, B and C together, so that blocks would gain nothing.
	maxDirectBytes = 64 << 10
	// minThreadedWork counts multiply-adds of vectors. Less takes a few microseconds, as does handing half of it to another core.
	minThreadedWork = 32768
)

// mayRunDirectly is can_run_directly of direct.h for a plan of the outer family, on any number of threads.
func (p Plan) mayRunDirectly(v View) bool {
	packX := InPlace
	if v.XAlongK {
		packX = Packed
	}
	isPlain := !v.Complex && !v.Narrow && !p.Swap
	elements := v.Rows*v.Depth + (v.Rows+v.Depth)*v.Cols
	return isPlain && p.PackX == packX && p.PackY == InPlace && p.ThreadTile[0] > 1 && elements <= maxDirectBytes/v.SumBytes
}

// runsDirectly is all of can_run_directly. So little work stays on one thread whatever the plan's tasks.
func (p Plan) runsDirectly(v View) bool {
	return p.mayRunDirectly(v) && (p.Threads == 1 || v.Rows*v.Depth*(v.Cols+4) < minThreadedWork*p.lanes(v))
}

// directBlocks has one value for each parameter that direct.h ignores. Plans that differ in those would be timed in vain, and
// the larger sizes of the winner's region would get whichever was lucky.
var directBlocks = search.Candidate{"DepthU": "256", "BlockRows": "192", "BlockCols": "1536", "LoopOrder": "cols", "PrefetchX": "0"}

// directTiles are those that direct.h needs besides the tiling's. Where the last tile would be less than a vector high,
// it takes a vector from the tile above.
func (p Plan) directTiles(v View) (all []tiles) {
	lanes, rest := p.lanes(v), v.Rows%p.TileRows(v)
	if !p.mayRunDirectly(v) || v.Rows < p.TileRows(v) || rest == 0 || rest >= lanes {
		return nil
	}
	for _, rows := range []int{p.TileRows(v) - lanes, rest + lanes} {
		v.Rows = rows
		all = append(all, p.tiling(v)...)
	}
	return all
}
