package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// details are the parts of a problem that its short name leaves out, each in a fixed place.
func details(p gemm.Problem) []string {
	// D nearly always has the layout of C, and is named only where it does not.
	var ldd, strideD string
	if p.LDD != p.LDC {
		ldd = fmt.Sprint("ldd=", p.LDD)
	}
	if p.StrideD != p.StrideC {
		strideD = fmt.Sprint("stride_d=", p.StrideD)
	}
	return []string{
		fmt.Sprint("lda=", p.LDA), fmt.Sprint("ldb=", p.LDB), fmt.Sprint("ldc=", p.LDC), ldd,
		fmt.Sprint("stride_a=", p.StrideA), fmt.Sprint("stride_b=", p.StrideB), fmt.Sprint("stride_c=", p.StrideC), strideD,
		"beta=" + string(p.BetaClass), "epilogue=" + cmp.Or(p.Epilogue, "none"), p.Words(),
	}
}

// label names each entry. Entries with the same short name also get the details in which they differ.
func label(entries []entry) {
	byName := map[string][]*entry{}
	for i := range entries {
		e := &entries[i]
		// With = in place of the space, no line wraps between the word and the count.
		e.Label = strings.Replace(e.String(), " batch ", " batch=", 1)
		byName[e.Label] = append(byName[e.Label], e)
	}
	for _, group := range byName {
		lists := make([][]string, len(group))
		for i, e := range group {
			lists[i] = details(e.Problem)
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
	entries := make([]entry, len(problems))
	for i, p := range problems {
		entries[i].Problem = p
	}
	label(entries)
	labels := make([]string, len(problems))
	for i, e := range entries {
		labels[i] = oneLine(e.Label)
	}
	return labels
}
