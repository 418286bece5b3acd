package catalog

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Print writes a line for each table, and with sizes each table's entries after that.
func (c *Catalog) Print(w io.Writer, sizes bool) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	entries := 0
	for _, t := range c.Tables {
		entries += len(t.Entries)
	}
	fmt.Fprintln(out, c.Path)
	if c.Version != "" {
		fmt.Fprintf(out, "  version\t%s\n", c.Version)
	}
	if len(c.Files) > 1 {
		fmt.Fprintf(out, "  files\t%d\n", len(c.Files))
	}
	fmt.Fprintf(out, "  solutions\t%d\n  entries\t%d\n\n  hardware\toperation\ttypes\tselection\tentries\n", len(c.Solutions), entries)
	for _, t := range c.Tables {
		fmt.Fprintf(out, "  %s\t%d\n", strings.Join(t.describe(), "\t"), len(t.Entries))
	}
	for _, t := range c.Tables {
		if !sizes || len(t.Entries) == 0 {
			continue
		}
		fmt.Fprintf(out, "\n  %s\n  %s\tspeed\tsolution\n", strings.Join(t.describe(), ", "), t.keyNames())
		for _, e := range t.Entries {
			fmt.Fprintf(out, "  %s\t%g\t%d %s\n", strings.ReplaceAll(fmt.Sprint(e.Key), " ", ", "), e.Speed, e.Solution.Index, e.Solution.Name)
		}
	}
	return out.Flush()
}

func (t Table) keyNames() string {
	short := strings.NewReplacer("FreeSizeA", "M", "FreeSizeB", "N", "BatchSize", "batch", "BoundSize", "K")
	return "[" + short.Replace(strings.Join(t.Properties, ", ")) + "]"
}

// describe gives the hardware, operation, types and selection.
func (t Table) describe() []string {
	hardware := cmp.Or(t.Processor, "any")
	if t.CUCount > 0 {
		hardware += fmt.Sprintf(" %d CUs", t.CUCount)
	}
	if t.APU != nil && *t.APU {
		hardware += " APU"
	} else if t.APU != nil {
		hardware += " discrete"
	}
	names := map[string]bool{}
	for _, e := range t.Entries {
		names[e.Solution.Type.String()] = true
	}
	types := strings.Join(slices.Sorted(maps.Keys(names)), " + ")
	selection := strings.Join(append([]string{t.Matching}, t.Modes...), " ")
	return []string{hardware, t.Operation, cmp.Or(types, "-"), selection}
}

// String names the data types for people: Half->Float HPA.
func (t ProblemType) String() string {
	name := t.A
	if t.B != t.A {
		name += "*" + t.B
	}
	if t.D != t.A {
		name += "->" + t.D
	}
	if t.HighPrecision {
		name += " HPA"
	}
	if t.MathOp == "XFloat32" {
		name += " XF32"
	}
	if t.pointers() {
		name += " pointer batch"
	}
	return name
}
