package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// traits are the parts of a problem that its short name leaves out.
func traits(p gemm.Problem) []string {
	list := []string{
		fmt.Sprint("lda=", p.LDA), fmt.Sprint("ldb=", p.LDB), fmt.Sprint("ldc=", p.LDC), "",
		fmt.Sprint("stride_a=", p.StrideA), fmt.Sprint("stride_b=", p.StrideB), fmt.Sprint("stride_c=", p.StrideC), "",
		"beta=" + string(p.BetaClass), "epilogue=" + cmp.Or(p.Epilogue, "none"),
	}
	// D nearly always lies as C does, and is named only where it does not.
	if p.LDD != p.LDC {
		list[3] = fmt.Sprint("ldd=", p.LDD)
	}
	if p.StrideD != p.StrideC {
		list[7] = fmt.Sprint("stride_d=", p.StrideD)
	}
	return list
}

// label names each entry, adding to a name that several share the traits in which they differ.
func label(entries []entry) {
	namesakes := map[string][]*entry{}
	for i := range entries {
		e := &entries[i]
		// Spelled like the traits, the batch count is not parted from its name where a line wraps.
		e.Label = strings.Replace(e.String(), " batch ", " batch=", 1)
		namesakes[e.Label] = append(namesakes[e.Label], e)
	}
	for _, group := range namesakes {
		lists := make([][]string, len(group))
		for i, e := range group {
			lists[i] = traits(e.Problem)
		}
		for t, first := range lists[0] {
			if !slices.ContainsFunc(lists, func(list []string) bool { return list[t] != first }) {
				continue
			}
			for i, e := range group {
				if lists[i][t] != "" {
					e.Label += " " + lists[i][t]
				}
			}
		}
	}
}

// Labels names problems as the reports would.
func Labels(problems []gemm.Problem) []string {
	entries, labels := make([]entry, len(problems)), make([]string, len(problems))
	for i, p := range problems {
		entries[i].Problem = p
	}
	label(entries)
	for i, e := range entries {
		labels[i] = oneLine(e.Label)
	}
	return labels
}
