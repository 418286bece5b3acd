package workload

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// WriteTable writes the workload for people: its problems, then what was skipped or left out.
func (w Workload) WriteTable(out io.Writer) error {
	var calls int64
	var flops float64
	for _, j := range w.Problems {
		calls = addCounts(calls, j.Calls)
		flops += j.Weight()
	}
	var text bytes.Buffer
	if len(w.Problems) > 0 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintln(table, "kind\tm\tn\tk\tbatch\tbeta\tcalls\tGFLOP/call\tshare\t  layout")
		for _, j := range w.Problems {
			layout := "packed"
			if j.Problem != j.Packed() {
				layout = fmt.Sprintf("ld %d %d %d %d", j.LDA, j.LDB, j.LDC, j.LDD)
				if j.Batch > 1 && !j.Pointers {
					layout += fmt.Sprintf(", stride %d %d %d %d", j.StrideA, j.StrideB, j.StrideC, j.StrideD)
				}
			}
			if j.Epilogue != "" {
				layout += ", " + j.Epilogue
			}
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%s\t%d\t%.4f\t%.1f%%\t  %s\n", j.Name(), j.M, j.N, j.K, j.Batch,
				j.BetaClass, j.Calls, j.Flops()/1e9, 100*j.Weight()/flops, layout)
		}
		if err := table.Flush(); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "%s, %s, %s; %s of other text\n", plural(int64(len(w.Problems)), "problem"),
		plural(calls, "call"), humanize.SIWithDigits(flops, 1, "FLOP"), plural(w.OtherLines, "line"))
	for _, f := range w.Filtered {
		fmt.Fprintln(&text, f)
	}
	for _, note := range w.Notes {
		fmt.Fprintln(&text, "note:", note)
	}
	w.writeSkipped(&text)
	_, err := text.WriteTo(out)
	return err
}

func (w Workload) writeSkipped(text *bytes.Buffer) {
	if len(w.Skipped) == 0 {
		return
	}
	type group struct {
		reason string
		lines  int64
		places []string
	}
	var groups []*group
	byReason := map[string]*group{}
	for _, s := range w.Skipped {
		g := byReason[s.Reason]
		if g == nil {
			g = &group{reason: s.Reason}
			byReason[s.Reason] = g
			groups = append(groups, g)
		}
		g.lines = addCounts(g.lines, s.Count)
		if len(g.places) < 3 {
			g.places = append(g.places, fmt.Sprintf("%s:%d", s.File, s.Line))
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.lines, a.lines) })
	fmt.Fprintf(text, "\nskipped %s:\n", plural(w.SkippedLines(), "line"))
	for _, g := range groups {
		if g.lines > int64(len(g.places)) {
			g.places = append(g.places, "...")
		}
		fmt.Fprintf(text, "%8d  %s (%s)\n", g.lines, g.reason, strings.Join(g.places, ", "))
	}
}

func plural(n int64, noun string) string { return english.Plural(int(n), noun, "") }
