package logic

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Summary says in a line what a merge did.
func (m Merged) Summary() string {
	summary := fmt.Sprintf("%s added, %d replaced, %d kept; %s added, %d removed", count(m.Count(Added), "size"),
		m.Count(Improved)+m.Count(Forced), m.Count(Same)+m.Count(Lost), count(m.SolutionsAdded, "kernel"), m.SolutionsRemoved)
	if forced := m.Count(Forced); forced > 0 {
		summary += fmt.Sprintf("; %d replaced by a row that is no faster", forced)
	}
	if folded := m.Count(Folded); folded > 0 {
		summary += "; " + count(folded, "repeated row") + " left out"
	}
	if m.Peak > 0 {
		summary += fmt.Sprintf("; speeds converted to percent of %g GFLOP/s", m.Peak)
	}
	return summary
}

// marks are those of Tensile's merge log.
var marks = map[Outcome]string{Added: "[-]", Improved: "[O]", Forced: "[!]", Same: "[=]", Lost: "[X]", Folded: "[X]"}

// Print writes the report: at verbosity 0 a summary for each file, at 1 each row too, at 2 with its kernel.
func (r MergeReport) Print(w io.Writer, verbosity int) error {
	var b strings.Builder
	for _, f := range r.Files {
		if f.Base == "" {
			fmt.Fprintf(&b, "%s: new to the library, from %s\n", f.Path, strings.Join(f.Tuned, ", "))
		} else {
			fmt.Fprintf(&b, "%s: %s into %s (%s)\n", f.Path, strings.Join(f.Tuned, ", "), f.Base, f.Policy)
		}
		if verbosity > 0 {
			printChanges(&b, f.Changes, verbosity > 1)
		}
		fmt.Fprintf(&b, "  %s\n", f.Summary())
	}
	_, err := fmt.Fprintln(w, b.String()+r.Summary())
	return err
}

func printChanges(b *strings.Builder, changes []Change, withKernels bool) {
	for _, c := range changes {
		fmt.Fprintf(b, "  %s %s %s: %s", marks[c.Outcome], c.Size, c.Outcome, formatSpeed(c.Speed))
		if c.Outcome != Added && c.Outcome != Same {
			fmt.Fprintf(b, " against %s", formatSpeed(c.OtherSpeed))
		}
		if withKernels {
			fmt.Fprintf(b, " %s", c.Solution)
		}
		b.WriteByte('\n')
	}
}

// Summary says in a line how many files changed.
func (o Output) Summary() string {
	return fmt.Sprintf("%s changed or added, %d unchanged", count(len(o.Changed), "file"), len(o.Paths)-len(o.Changed))
}

// Print writes a line for each logic file.
func (r MassageReport) Print(w io.Writer) error {
	var b strings.Builder
	for _, f := range r.Files {
		if f.Changed {
			fmt.Fprintf(&b, "%s: %s and %s added\n", f.Path, count(f.Solutions, "kernel"), count(f.Rows, "row"))
		} else {
			fmt.Fprintf(&b, "%s: nothing to massage\n", f.Path)
		}
	}
	_, err := fmt.Fprintln(w, b.String()+r.Summary())
	return err
}

// Print writes a summary, and if verbose each row before it.
func (r Removed) Print(w io.Writer, verbose bool) error {
	var b strings.Builder
	if verbose {
		for _, row := range r.Rows {
			fmt.Fprintf(&b, "%s removed\n", row.Size)
		}
	}
	_, err := fmt.Fprintf(w, "%s%s and %s removed, %s left\n", &b, count(len(r.Rows), "row"), count(r.Solutions, "kernel"), count(r.Left, "row"))
	return err
}

// Print writes what the file holds, and with sizes each of its rows.
func (f *File) Print(w io.Writer, sizes bool) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	problem := f.Type.Name
	if f.Type.Kind.AType != "" {
		problem += " (" + f.Type.Kind.Name() + ")"
	}
	distinct, used := map[string]bool{}, map[int]bool{}
	for _, row := range f.Rows {
		distinct[row.key()] = true
		used[row.Solution] = true
	}
	fmt.Fprintf(t, "%s\n  architecture\t%s\n  schedule\t%s\n  problem type\t%s\n  selection\t%s, %s\n",
		f.Path, f.Target, f.Schedule, problem, f.Matching, f.Metric)
	fmt.Fprintf(t, "  solutions\t%d, %d named by a row\n  sizes\t%d in %s\n", len(f.Solutions), len(used), len(distinct), count(len(f.Rows), "row"))
	if len(f.Rows) > 0 {
		fmt.Fprintf(t, "  top speed\t%s (%s)\n", formatSpeed(topSpeed(f.Rows)), f.Unit())
	}
	if f.HasRangeLogic() {
		fmt.Fprintf(t, "  range logic\tpresent\n")
	}
	if sizes && len(f.Rows) > 0 {
		fmt.Fprintf(t, "\n  [M, N, batch, K]\tspeed\tsolution\n")
		for _, row := range f.Rows {
			problem, err := appendOneLine([]string{row.Size.String()}, row.Extra)
			if err != nil {
				return err
			}
			name := cmp.Or(f.Solutions[row.Solution].Name(), "(no name)")
			fmt.Fprintf(t, "  %s\t%s\t%d %s\n", strings.Join(problem, " "), formatSpeed(row.Speed), row.Solution, name)
		}
	}
	return t.Flush()
}
