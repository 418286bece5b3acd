package workload

import (
	"cmp"
	"slices"
)

// Skipped is a line that looks like a BLAS call and is not tuned.
type Skipped struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	// Count is the number of lines that the entry stands for: this one and later ones that are not listed.
	Count int64 `json:"count"`
}

// SkippedLines is the number of lines that Skipped stands for.
func (w Workload) SkippedLines() (lines int64) {
	for _, s := range w.Skipped {
		lines = addCounts(lines, s.Count)
	}
	return lines
}

// Bounds on the list. Past them lines are folded into entries that are there.
const (
	maxListedRepeats = 10   // of one text in one file
	maxListedLines   = 1000 // after which only a new reason or file is listed
	maxListed        = 2000
)

type skipKey struct{ file, text string }

// listing is the latest entry for a text, and how many it has had.
type listing struct{ index, entries int }

// skipList counts every skipped line in bounded memory.
type skipList struct {
	entries  []Skipped
	byText   map[skipKey]listing
	byReason map[skipKey]int
}

// add takes the line's text to know repeats by, or "" for a line that is not compared.
func (l *skipList) add(s Skipped, text string) {
	textKey, reasonKey := skipKey{s.File, text}, skipKey{s.File, s.Reason}
	same := l.byText[textKey]
	index, fold := same.index, same.entries == maxListedRepeats && l.entries[same.index].Reason == s.Reason
	if !fold && len(l.entries) >= maxListedLines {
		index, fold = l.byReason[reasonKey]
	}
	if !fold && len(l.entries) > maxListed {
		index, fold = maxListed, true
	}
	if fold {
		l.entries[index].Count = addCounts(l.entries[index].Count, s.Count)
		return
	}
	if len(l.entries) == maxListed {
		s.Reason = "further lines from here on, for too many reasons to list"
	}
	l.byReason[reasonKey] = len(l.entries)
	if text != "" {
		l.byText[textKey] = listing{len(l.entries), same.entries + 1}
	}
	l.entries = append(l.entries, s)
}

func (l *skipList) sorted() []Skipped {
	slices.SortStableFunc(l.entries, func(a, b Skipped) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return l.entries
}
