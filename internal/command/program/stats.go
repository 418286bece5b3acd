package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/gemm"
)

// findHits moves the logged calls of tuned sizes from the misses to the entries. A vendor's log does not say what it picked.
func (l Library) findHits(s *observed) error {
	tuning, err := backend.ReadTuning(l.work)
	if err != nil {
		return fmt.Errorf("cannot tell hits from misses: %w", err)
	}
	key := l.vendor.EntryKey
	entries := map[gemm.Problem]int{}
	for _, o := range tuning.Outcomes {
		if _, known := entries[key(o.Problem)]; !known && o.Status == gemm.Tuned {
			entries[key(o.Problem)] = len(s.Entries)
			s.Entries = append(s.Entries, gemm.Job{Problem: o.Problem})
		}
	}
	var misses tally.Calls
	delete(s.vendorLines, l.backend)
	for _, j := range s.Calls[l.backend].Jobs {
		if i, hit := entries[key(j.Problem)]; hit {
			s.Entries[i].Calls += j.Calls
		} else {
			misses.Jobs = append(misses.Jobs, j)
		}
	}
	s.Calls[l.backend] = misses
	s.Entries = gemm.Sum(s.Entries)
	return nil
}

func totalMisses(misses tally.Calls) (calls int64, flops float64) {
	calls, flops = total(misses.Jobs)
	for _, others := range misses.Others {
		calls += others
	}
	return calls, flops
}

// statistics is the report of --stats. Its lists are heaviest first.
func statistics(entries []gemm.Job, misses tally.Calls) string {
	unused := slices.DeleteFunc(slices.Clone(entries), func(j gemm.Job) bool { return j.Calls > 0 })
	used := slices.DeleteFunc(slices.Clone(entries), func(j gemm.Job) bool { return j.Calls == 0 })
	hit, hitFlops := total(used)
	missed, missedFlops := totalMisses(misses)
	var out strings.Builder
	fmt.Fprintf(&out, "gemmtune: %s, %s, %d of %s unused", count(hit, "hit"), count(missed, "miss"), len(unused), count(int64(len(entries)), "entry"))
	if hit > 0 {
		fmt.Fprintf(&out, "; hits were %.1f%% of the flops", 100*hitFlops/(hitFlops+missedFlops))
	}
	list := func(label string, jobs []gemm.Job) {
		const shown = 10
		for _, j := range jobs[:min(len(jobs), shown)] {
			fmt.Fprintf(&out, "\n  %-6s %11s  %s", label, humanize.Comma(j.Calls), details(j.Problem))
		}
		if len(jobs) > shown {
			fmt.Fprintf(&out, "\n  %-6s %11s  and %s more", label, "", humanize.Comma(int64(len(jobs)-shown)))
		}
	}
	list("hit", used)
	list("miss", misses.Jobs)
	list("unused", unused)
	return out.String()
}

// details tells a miss from the entry that it nearly matches.
func details(p gemm.Problem) string {
	text := fmt.Sprintf("%s, beta %s", p, p.BetaClass)
	if p != p.Packed() {
		text += fmt.Sprintf(", ld %d %d %d", p.LDA, p.LDB, p.LDC)
	}
	if p.Epilogue != "" {
		text += ", " + p.Epilogue
	}
	return text
}
