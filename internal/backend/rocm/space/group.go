package space

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// placement decides a size's search space.
type placement struct {
	class class
	unit  unit
	// splitFactors are the values of GlobalSplitU, or nil where k is not split.
	splitFactors []int
}

func (p placement) name() string {
	name := p.class.Name
	if p.unit == source || p.unit == replacement {
		name += "-" + string(p.unit)
	}
	if p.splitFactors != nil {
		name += fmt.Sprintf("-split-%d", slices.Max(p.splitFactors))
	}
	return name
}

func (g Generator) unit(k gemm.Kind) unit {
	switch {
	case g.Source:
		return source
	case len(g.GPU.Instructions(k)) == 0:
		return vector
	case g.GPU.Wave32:
		return wmma
	}
	return matrix
}

func (g Generator) place(p gemm.Problem) placement {
	const defaultCUs = 64
	at := placement{unit: g.unit(p.Kind)}
	at.class, at.splitFactors = classify(p, cmp.Or(g.GPU.CUs, g.GPU.TypicalCUs, defaultCUs))
	r := spaces().Replacement
	switch {
	case g.replaces(p.Kind) && p.M%r.M == 0 && p.N%r.N == 0 && p.K%r.K == 0 && p.K >= r.MinK:
		at.unit, at.splitFactors = replacement, nil
	case at.unit == vector && gpu.HalfSum(p.Kind) && p.M%2 != 0:
		at.unit = source
	}
	// Partial sums are added in the compute type, which Tensile does not do in 16 bits.
	if gpu.HalfSum(p.Kind) {
		at.splitFactors = nil
	}
	return at
}

func (g Generator) group(k gemm.Kind, at placement) tensile.Group {
	traits := map[string]bool{
		at.class.Name: true, "split": at.splitFactors != nil, "wave32": g.GPU.Wave32, "narrow": at.class.Narrow,
		"half-sum": gpu.HalfSum(k), "k-contiguous": k.TransA != gemm.NoTrans || k.TransB == gemm.NoTrans,
	}
	var all tensile.Group
	for _, r := range spaces().Rules {
		if r.applies(at.unit, k.AType, traits) {
			all.Fork = append(all.Fork, r.Set...)
		}
	}
	if at.splitFactors != nil {
		all.Fork = append(all.Fork, axis("GlobalSplitU", at.splitFactors))
	}
	switch at.unit {
	case matrix, wmma:
		all.Common = []tensile.Parameter{axis("MatrixInstruction", instructions(g.GPU.Instructions(k), at.unit, at.class, k))}
	case vector, source:
		all.Common = []tensile.Parameter{axis("ThreadTile", threadTiles(at.class, k, vectorWidth(all))), axis("WorkGroup", at.class.WorkGroups)}
	}
	group := tensile.Group{Name: at.name(), Kind: k}
	if g.TileAware {
		group.Extra = yamlfile.Pair("TileAwareSelection", yamlfile.Scalar("true"))
	}
	for _, p := range all.Parameters() {
		// The tile is what users edit first, so it stays an axis even where one value is left.
		if len(p.Values) > 1 || p.Name == "MatrixInstruction" || p.Name == "ThreadTile" {
			group.Fork = append(group.Fork, p)
		} else {
			group.Common = append(group.Common, p)
		}
	}
	return group
}

func vectorWidth(g tensile.Group) int {
	width := 0
	for _, p := range g.Parameters() {
		if p.Name == "VectorWidth" {
			width, _ = strconv.Atoi(p.Values[0])
		}
	}
	return max(width, 1)
}
