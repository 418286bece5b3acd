package gemm

import (
	"cmp"
	"slices"
)

// CellRegion says that a region reaches into a cell.
type CellRegion struct {
	Octaves [3]int
	// Region is an index.
	Region int
	// distance is from the region's centre to the middle of the cell.
	distance float64
}

// CellRegions lists each region under every cell that it reaches, in the order in which a library tries them.
func CellRegions(regions []Region) (all []CellRegion) {
	for i, r := range regions {
		for m := Octave(r.Low[0]); m <= Octave(r.High[0]); m++ {
			for n := Octave(r.Low[1]); n <= Octave(r.High[1]); n++ {
				for k := Octave(r.Low[2]); k <= Octave(r.High[2]); k++ {
					octaves := [3]int{m, n, k}
					all = append(all, CellRegion{octaves, i, r.Centre.Sizes().Distance(CellMiddle(octaves))})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b CellRegion) int {
		return cmp.Or(slices.Compare(a.Octaves[:], b.Octaves[:]), cmp.Compare(a.distance, b.distance))
	})
	return all
}
