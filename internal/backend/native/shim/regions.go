package shim

import (
	"cmp"
	"slices"

	"gemmtune/internal/gemm"
)

// Region gives a plan the calls within bounds that have no entry of their own. Its entry's problem is its centre.
type Region struct {
	Entry
	gemm.Bounds
}

// cellRegion is a struct gt_cell_region.
type cellRegion struct {
	Octaves [3]int
	Region  int
	// distance is from the region's centre to the middle of the cell.
	distance float64
}

// cellRegions lists each region under every cell that it reaches.
func cellRegions(regions []Region) (all []cellRegion) {
	for i, r := range regions {
		for m := gemm.Octave(r.Low[0]); m <= gemm.Octave(r.High[0]); m++ {
			for n := gemm.Octave(r.Low[1]); n <= gemm.Octave(r.High[1]); n++ {
				for k := gemm.Octave(r.Low[2]); k <= gemm.Octave(r.High[2]); k++ {
					octaves := [3]int{m, n, k}
					all = append(all, cellRegion{octaves, i, r.Sizes().Distance(gemm.CellMiddle(octaves))})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b cellRegion) int {
		return cmp.Or(slices.Compare(a.Octaves[:], b.Octaves[:]), cmp.Compare(a.distance, b.distance))
	})
	return all
}
