package kernel

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// AMX is the family on Intel's tile registers, for bf16.
const AMX Form = "amx"

type amx struct{ blocked }

// A tile of C is one or two registers of amxSide rows, by amxCols columns.
const amxSide, amxCols = 16, 32

// kernelGrantsAMX asks Linux for the tile registers, as the library will. Old kernels and some sandboxes refuse.
func kernelGrantsAMX() bool {
	const archPrctl, requestPermission, tileData = 158, 0x1023, 18
	_, _, errno := unix.RawSyscall(archPrctl, requestPermission, tileData, 0)
	return errno == 0
}

func (amx) name() Form { return AMX }

func (f amx) fit(g Guide, p Plan, v View, c search.Candidate) Plan {
	p.ThreadTile = [2]int{min(2, intmath.CeilDiv(v.Rows, amxSide)), amxCols}
	return f.blocked.fit(g, p, v, c)
}

func (f amx) check(p Plan, problem gemm.Problem, isa ISA) error {
	if p.ThreadTile != [2]int{1, amxCols} && p.ThreadTile != [2]int{2, amxCols} {
		return errors.New("the tile is not that of the tile registers")
	}
	if err := p.checkPairs(problem, isa); err != nil {
		return err
	}
	return f.checkDriver(p, problem)
}

// One micro-kernel takes every size of tile.
func (amx) generate(g Generator, problem gemm.Problem, p Plan) Code {
	code := g.driver(problem.Kind, p, ViewOf(problem, p.Swap))
	tile := g.add(&code, "amx.c", constants{
		"TYPE": gemm.F32.Info().Code, "VECTOR_BYTES": p.VectorBits / 8, "FETCH_X": bit(p.PrefetchX != 0), "FETCH_Y": bit(p.PrefetchY != 0),
	})
	for i := range p.ThreadTile[0] * amxCols {
		code.Tiles[i] = tile
	}
	return code
}

// A tile multiplication takes 16 cycles, and a load about as long from the second-level cache.
func (f amx) cycles(_ Guide, p Plan, v View) (total float64) {
	const each, padding, store = 16, 60, 60
	for _, t := range p.tiling(v) {
		wide := intmath.CeilDiv(t.cols, amxSide)
		step := float64(each * max(t.height*wide, t.height+wide))
		if t.cols%amxSide != 0 {
			step += padding
		}
		steps := float64(intmath.CeilDiv(v.Depth, pairStep))
		total += float64(t.count) * (steps*step + p.depthBlocks(v)*float64(store*t.height*wide))
	}
	return f.withDriver(total, p, v)
}

func (amx) starts(g Guide, swap bool) []start { return g.vectorStarts(AMX, swap, InPlace) }

// A block of x stays in the second-level cache, beside what is prefetched. 512 of k keep a panel of y in the first, and more
// of k passes over C less often.
func (amx) seeds(g Guide, s start) []search.Candidate {
	type set = search.Candidate
	const elementBytes = 2
	v := ViewOf(g.Problem, s.plan.Swap)
	blocked := func(depth int) set {
		rows := g.L2 / 3 / elementBytes / min(depth, v.Depth)
		return with(s.candidate, set{"DepthU": strconv.Itoa(depth), "BlockRows": strconv.Itoa(rows), "BlockCols": "4096", "PrefetchY": "1"})
	}
	if v.Rows <= 64 {
		// All of x stays packed, while y is read once where it lies.
		return []set{with(blocked(4096), set{"PrefetchY": "0"}), with(blocked(4096), set{"PrefetchY": "-8"}), blocked(4096), blocked(512)}
	}
	return []set{blocked(1024), blocked(512), blocked(2048), with(blocked(1024), set{"Split": "rows"}), with(blocked(512), set{"PackY": "packed"})}
}
