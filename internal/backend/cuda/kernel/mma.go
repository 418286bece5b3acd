package kernel

import (
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/gemm"
)

// MMA is the tiled family on the tensor cores. A worker is a warp.
const MMA Family = "mma"

type mma struct{}

func (mma) name() Family { return MMA }

func (mma) offers(p gemm.Problem, g gpu.GPU) bool {
	return tiledOffers(p) && (g.Capability == hopper || g.Capability >= 80 && p.AType.Size() == 2)
}

func (mma) worker(t Tiling, size, _ int) worker {
	w := worker{m: 16 * t.TileM, n: 8 * t.TileN, k: 16, threads: 32, registers: 4*t.TileM*t.TileN + 4*t.TileM + 2*t.TileN}
	if size > 2 { // These are multiplied in f64.
		w.k = 8
		w.registers *= 2
	}
	return w
}

// A swizzle is best: after a gap between lines, copies no longer fill whole lines, and lose up to half their speed.
func (mma) pitch(alongK bool, run, size int) (int, bool) {
	switch {
	case run*size%128 == 0:
		return run, true
	case !alongK && size > 2:
		return run + widest/size, false
	case run%16 == 0:
		return run + 8, false
	}
	return run, false
}

func (mma) work(rates gpu.Rates, products, reads, size float64) (float64, float64) {
	switch size {
	case 2:
		return products / (0.6 * rates.Narrow), reads
	case 4:
		const conversions = 16 // from f32 to f64, in a clock
		return overlapped(products/rates.F64, reads/conversions), reads
	}
	return products / rates.F64, reads
}

func (mma) seedRanges() seedRanges {
	return seedRanges{
		tileM: []int{1, 2, 3, 4}, tileN: []int{1, 2, 3, 4, 5, 6, 7, 8},
		groupM: []int{1, 2, 4, 8}, groupN: []int{1, 2, 4}, groupK: []int{1, 2, 4, 8, 16},
		workers: []int{4, 8, 16}, count: 40,
	}
}
