// Package space is what the CUDA back end knows before anything is timed: the parameters of a search space,
// how a candidate becomes a plan for one problem, and which plans are worth starting with.
package space

import (
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/tuning/search"
)

var parameters = []native.Parameter{
	native.Words("Family", 1, "lt", "mma", "fma"),
	native.Words("Pad", 1, "false", "true"),
	native.Numbers("LtAlgorithm", 4, 0, 0, 9999),
	native.Numbers("LtTile", 4, 0, 0, 9999),
	native.Numbers("LtStages", 4, 0, 0, 9999),
	native.Numbers("LtSplitK", 3, 1, -1, 9999),
	native.Words("LtReduction", 1, "compute", "inplace"),
	native.Numbers("LtSwizzle", 1, 0, 0, 1),
	native.Numbers("LtCustom", 4, 0, 0, 9999),
	native.Numbers("LtCluster", 4, 0, 0, 9999),
	native.Numbers("LtInner", 2, 0, 0, 9999),
	native.Numbers("TileM", 0.7, 2, 1, 16),
	native.Numbers("TileN", 0.7, 2, 1, 16),
	native.Numbers("GroupM", 0.7, 2, 1, 1024),
	native.Numbers("GroupN", 0.7, 2, 1, 1024),
	native.Numbers("GroupK", 0.9, 1, 1, 1024),
	native.Numbers("Steps", 1.1, 2, 1, 32),
	native.Numbers("Stages", 1.1, 3, 2, 16),
	native.Numbers("SplitK", 8, 0, 0, kernel.MostSplit),
	native.Words("Overlap", 8, "early", "late", "none"),
	native.Numbers("Prefetch", 8, 0, 0, 256),
}

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	return native.ParseSpace("CUDA", parameters, path, given)
}
