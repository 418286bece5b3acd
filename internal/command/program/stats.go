package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/gemm"
)

// findHits moves the logged calls of tuned sizes from the misses to the entries. A vendor's log does not say what it picked.
func (v vendorLibrary) findHits(s *observed) error {
	tuned, err := v.tunedJobs()
	if err != nil {
		return fmt.Errorf("cannot tell hits from misses: %w", err)
	}
	entries := map[gemm.Problem]int{}
	for _, j := range tuned {
		// The zero key stands for calls that the library never gets.
		key := v.EntryKey(j)
		if _, known := entries[key]; !known && key != (gemm.Problem{}) {
			entries[key] = len(s.Entries)
			s.Entries = append(s.Entries, gemm.Job{Problem: j.Problem})
		}
	}
	var misses tally.Calls
	delete(s.vendorLines, v.backend)
	for _, j := range s.Calls[v.backend].Jobs {
		if i, hit := entries[v.EntryKey(j)]; hit {
			s.Entries[i].Calls += j.Calls
		} else {
			misses.Jobs = append(misses.Jobs, j)
		}
	}
	s.Calls[v.backend] = misses
	s.Entries = gemm.Sum(s.Entries)
	return nil
}

// allMisses joins those of every back end, since a bundle may serve several.
func (s observed) allMisses() tally.Calls {
	all := tally.Calls{Others: map[string]int64{}}
	for _, calls := range s.Calls {
		all.Jobs = append(all.Jobs, calls.Jobs...)
		for reason, n := range calls.Others {
			all.Others[reason] += n
		}
	}
	slices.SortStableFunc(all.Jobs, gemm.HeavierFirst)
	return all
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
	if options := p.Words(); options != "" {
		text += ", " + options
	}
	return text
}
