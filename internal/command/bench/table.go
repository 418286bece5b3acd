package bench

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/gemm/blas"
)

// table prints results as they come, so its widths are settled first.
type table struct {
	out                     io.Writer
	machine                 *machine
	caseWidth, libraryWidth int
	begun                   bool
}

func newTable(out io.Writer, m *machine, cases []blas.Case) *table {
	t := &table{out: out, machine: m, libraryWidth: len("library")}
	for _, c := range cases {
		t.caseWidth = max(t.caseWidth, len(c.String()))
	}
	for _, l := range m.libraries {
		t.libraryWidth = max(t.libraryWidth, len(l.Name))
	}
	return t
}

func (t *table) line(name, library, us, gflops, peak, speedup, status string) {
	if len(t.machine.libraries) > 1 {
		peak = fmt.Sprintf("%7s  %-18s", peak, speedup)
	}
	fmt.Fprintf(t.out, "%-*s  %-*s  %11s  %10s  %7s  %s\n", t.caseWidth, name, t.libraryWidth, library, us, gflops, peak, status)
}

func (t *table) print(results []result) {
	if !t.begun {
		t.begun = true
		t.line("case", "library", "us", "GFLOP/s", "of peak", "speed-up", "status")
	}
	for _, r := range results {
		us, gflops, peak, speedup, status := "-", "-", "-", "", string(r.status)
		if r.samples > 0 {
			us, gflops = fmt.Sprintf("%.3f", 1e6*r.seconds.Median), fmt.Sprintf("%.1f", r.gflops())
			if most := t.machine.Peak(r.Case); most > 0 {
				peak = fmt.Sprintf("%.1f%%", 100*r.gflops()/most)
			}
		}
		if s := r.speedup; s.Median > 0 {
			speedup = fmt.Sprintf("%.2fx", s.Median)
			if !math.IsInf(s.High, 0) {
				speedup += fmt.Sprintf(" (%.2f-%.2f)", s.Low, s.High)
			}
		}
		if r.reason != "" {
			status += ": " + r.reason
		} else if math.IsNaN(r.share) {
			status += ", not checked"
		}
		t.line(r.String(), r.library.Name, us, gflops, peak, speedup, status)
	}
}

// peaks keeps the fastest case of each kernel on each library, and every failure.
func peaks(results []result) (kept []result) {
	places := map[[2]string]int{}
	for _, r := range results {
		key := [2]string{r.Kernel(), r.library.Name}
		switch at, seen := places[key]; {
		case r.status != passed:
			kept = append(kept, r)
		case !seen:
			places[key] = len(kept)
			kept = append(kept, r)
		case r.gflops() > kept[at].gflops():
			kept[at] = r
		}
	}
	return kept
}

func tally(results []result, p plan.Plan) string {
	counts := map[status]int{}
	for _, r := range results {
		counts[r.status]++
	}
	var parts []string
	for _, s := range []status{passed, wrong, hung, crashed, unsupported} {
		if counts[s] > 0 {
			parts = append(parts, fmt.Sprint(counts[s], " ", s))
		}
	}
	return fmt.Sprintf("%s: %s%s", english.Plural(len(p.Cases), "case", ""), cmp.Or(strings.Join(parts, ", "), "none run"), skipped(p))
}

func skipped(p plan.Plan) string {
	if p.Invalid() == 0 {
		return ""
	}
	return fmt.Sprintf("\nskipped %s: %s", english.Plural(p.Invalid(), "invalid combination", ""), p.Reasons())
}
