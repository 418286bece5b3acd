package kernel

import (
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/gemm"
)

// FMA is the tiled family on plain arithmetic. A worker is a thread.
const FMA Family = "fma"

type fma struct{}

func (fma) name() Family { return FMA }

func (fma) offers(p gemm.Problem, _ gpu.GPU) bool { return tiledOffers(p) }

func (fma) worker(t Tiling, size, sumSize int) worker {
	k := widest / size
	return worker{m: t.TileM, n: t.TileN, k: k, threads: 1, registers: sumSize / 4 * (t.TileM*t.TileN + k*(t.TileM+t.TileN))}
}

func (fma) pitch(alongK bool, run, size int) (int, bool) {
	if alongK && run*size%(2*widest) == 0 {
		return run + widest/size, false
	}
	return run, false
}

func (fma) work(rates gpu.Rates, products, reads, size float64) (float64, float64) {
	rate := rates.F32
	if size == 8 {
		rate = min(rates.F64, rates.F32/2)
	}
	// Neighbouring threads read the same words.
	return (products + reads*size/8) / rate, reads / 2
}

func (fma) seedRanges() seedRanges {
	return seedRanges{
		tileM: []int{1, 2, 4, 8}, tileN: []int{1, 2, 4, 8},
		groupM: []int{1, 2, 4, 8, 16, 32, 64}, groupN: []int{1, 2, 4, 8, 16}, groupK: []int{1, 4, 8, 16, 32, 64},
		workers: []int{128, 256}, count: 12,
	}
}
