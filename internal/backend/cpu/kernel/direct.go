package kernel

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

// ignoresThreads reports whether direct.h runs a problem on one thread whatever the plan's tasks.
func (p Plan) ignoresThreads(v View) bool {
	return p.mayRunDirectly(v) && v.Rows*v.Depth*(v.Cols+4) < minThreadedWork*p.lanes(v)
}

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
