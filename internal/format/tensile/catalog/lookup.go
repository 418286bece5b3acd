package catalog

import (
	"slices"

	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// TypeName is a catalog's name for a type.
func TypeName(t gemm.DType) string { return t.Info().CatalogName }

// Operation is a catalog's name for a batched GEMM with the transpositions of k.
func Operation(k gemm.Kind) string {
	return "Contraction_l_" + tensile.Indices(k) + "_Cijk_Dijk" + tensile.RoutineSuffix(k.Routine)
}

func (t ProblemType) pointers() bool { return t.StridedBatched != nil && !*t.StridedBatched }

// Computes reports whether the solutions of this type are for problems of kind k.
func (t ProblemType) Computes(k gemm.Kind) bool {
	// A catalog has no compute type; only among 16-bit inputs is there a choice.
	precision := k.AType.Size() != 2 || t.HighPrecision == (k.ComputeType != k.AType)
	return t.A == TypeName(k.AType) && t.B == TypeName(k.BType) && t.D == TypeName(k.CType) && precision &&
		t.pointers() == k.Pointers && (t.MathOp == "XFloat32") == (k.MathMode == gemm.MathXF32) && t.Operation == Operation(k)
}

// Match is an entry with the table that it is in.
type Match struct {
	Table *Table
	Entry
}

// Lookup lists the entries for exactly the size and kind of p in the tables of a processor, such as gfx90a,
// whatever their CU count. The empty name stands for the fallback tables.
func (c *Catalog) Lookup(processor string, p gemm.Problem) []Match {
	numbers := map[string]int64{"FreeSizeA": p.M, "FreeSizeB": p.N, "BatchSize": p.Batch, "BoundSize": p.K}
	operation := Operation(p.Kind)
	var matches []Match
	for i := range c.Tables {
		t := &c.Tables[i]
		if t.Processor != processor || t.Operation != operation && t.Operation != "" || len(t.Properties) == 0 {
			continue
		}
		key := make([]int64, len(t.Properties))
		for j, property := range t.Properties {
			key[j] = numbers[property]
		}
		first, _ := slices.BinarySearchFunc(t.Entries, key, func(e Entry, key []int64) int { return slices.Compare(e.Key, key) })
		for _, e := range t.Entries[first:] {
			if !slices.Equal(e.Key, key) {
				break
			}
			if e.Solution.Type.Computes(p.Kind) {
				matches = append(matches, Match{t, e})
			}
		}
	}
	return matches
}

// Has reports whether Lookup finds anything.
func (c *Catalog) Has(processor string, p gemm.Problem) bool { return len(c.Lookup(processor, p)) > 0 }
