package library

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/gemm"
)

// Verify reads a built catalog, and fails unless every tuned problem has an entry that the GPU can reach. It warns
// where the library would prefer another kernel. It follows Merge.
func (m *Merger) Verify(path string, problems []gemm.Problem) error {
	c, err := catalog.Read(path)
	if err != nil {
		return fmt.Errorf("the built library cannot be read: %s", err.Error()) // The user's input is not at fault.
	}
	var missing []string
	for _, p := range problems {
		ours := slices.DeleteFunc(slices.Clone(m.rows), func(r tunedRow) bool {
			return r.kind != p.Kind || r.size[0] != p.M || r.size[1] != p.N || r.size[3] != p.K
		})
		isOurs := func(e catalog.Match) bool {
			return slices.ContainsFunc(ours, func(r tunedRow) bool { return math.Abs(r.speed-e.Speed) <= 1e-5*r.speed })
		}
		var matches []catalog.Match
		if len(ours) > 0 {
			matches = slices.DeleteFunc(c.Lookup(ours[0].processor, p), func(e catalog.Match) bool { return !m.reaches(e.Table) })
		}
		if !slices.ContainsFunc(matches, isOurs) {
			missing = append(missing, p.String())
		} else if why := m.whyNotPicked(c, p, matches, isOurs); why != "" {
			m.Log.Warnf("%s is in the library, but %s; validate shows what that costs", p, why)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s lacks these tuned sizes: %s", path, strings.Join(missing, ", "))
	}
	return nil
}

// reaches reports whether a plain call on the GPU gets to a table. Tables for the metric CUEfficiency are let
// through, since a config may ask for it.
func (m *Merger) reaches(t *catalog.Table) bool {
	return (t.CUCount == 0 || t.CUCount == m.GPU.CUs) && (t.APU == nil || m.GPU.APU != nil && *t.APU == *m.GPU.APU) &&
		!slices.ContainsFunc(t.Modes, func(mode string) bool { return mode != "CUEfficiency" })
}

// whyNotPicked says why the library would not pick the tuned entry, or gives "".
func (m *Merger) whyNotPicked(c *catalog.Catalog, p gemm.Problem, matches []catalog.Match, isOurs func(catalog.Match) bool) string {
	table := matches[slices.IndexFunc(matches, isOurs)].Table
	if table.Processor == "" && slices.ContainsFunc(c.Tables, func(t catalog.Table) bool {
		return t.Processor == m.GPU.GFX && slices.ContainsFunc(t.Entries, func(e catalog.Entry) bool { return e.Solution.Type.Computes(p.Kind) })
	}) {
		return "rocBLAS tries its assembly kernels for " + m.GPU.GFX + " before any source kernel"
	}
	sameTable := slices.DeleteFunc(slices.Clone(matches), func(e catalog.Match) bool { return e.Table != table })
	if !isOurs(slices.MaxFunc(sameTable, func(a, b catalog.Match) int { return cmp.Compare(a.Speed, b.Speed) })) {
		return "rocBLAS has a row with the same m, n and k for another batch count, and prefers it for its higher recorded speed"
	}
	return ""
}
