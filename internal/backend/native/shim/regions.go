package shim

import (
	"gemmtune/internal/gemm"
)

// Region gives a plan the calls within bounds that have no entry of their own. Its entry's problem is its centre.
type Region struct {
	Entry
	gemm.Bounds
}

func cellRegions(regions []Region) []gemm.CellRegion {
	all := make([]gemm.Region, len(regions))
	for i, r := range regions {
		all[i] = gemm.Region{Centre: r.Problem, Bounds: r.Bounds}
	}
	return gemm.CellRegions(all)
}
