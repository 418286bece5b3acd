// Package space is what the CUDA back end knows before anything is timed: the parameters of a search space,
// how a candidate becomes a plan for one problem, and which plans are worth starting with.
package space

import (
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/own"
	"gemmtune/internal/search"
	"gemmtune/internal/tensile"
)

var parameters = []own.Parameter{
	own.Words("Family", 1, "lt", "mma", "fma"),
	own.Words("Pad", 1, "false", "true"),
	own.Numbers("LtAlgorithm", 4, 0, 0, 9999),
	own.Numbers("LtTile", 4, 0, 0, 9999),
	own.Numbers("LtStages", 4, 0, 0, 9999),
	own.Numbers("LtSplitK", 3, 1, -1, 9999),
	own.Words("LtReduction", 1, "compute", "inplace"),
	own.Numbers("LtSwizzle", 1, 0, 0, 1),
	own.Numbers("LtCustom", 4, 0, 0, 9999),
	own.Numbers("LtCluster", 4, 0, 0, 9999),
	own.Numbers("LtInner", 2, 0, 0, 9999),
	own.Numbers("TileM", 0.7, 2, 1, 16),
	own.Numbers("TileN", 0.7, 2, 1, 16),
	own.Numbers("GroupM", 0.7, 2, 1, 1024),
	own.Numbers("GroupN", 0.7, 2, 1, 1024),
	own.Numbers("GroupK", 0.9, 1, 1, 1024),
	own.Numbers("Steps", 1.1, 2, 1, 32),
	own.Numbers("Stages", 1.1, 3, 2, 16),
	own.Numbers("SplitK", 8, 0, 0, kernel.MostSplit),
	own.Words("Overlap", 8, "early", "late", "none"),
	own.Numbers("Prefetch", 8, 0, 0, 256),
}

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	return own.ParseSpace("CUDA", parameters, path, given)
}
