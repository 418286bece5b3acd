package report

import (
	"fmt"
	"regexp"
)

// particulars are the words in which like notes differ: numbers, the names of problems, and a dimension's letter.
var particulars = regexp.MustCompile(`\S*[\d_]\S*|\b[mnk]\b`)

// fold keeps the first of each kind of note, and says how many more there are.
func fold(notes []string) []string {
	folded, places, more := []string{}, map[string]int{}, map[int]int{}
	for _, note := range notes {
		kind := particulars.ReplaceAllString(note, "")
		if place, seen := places[kind]; seen {
			more[place]++
			continue
		}
		places[kind] = len(folded)
		folded = append(folded, note)
	}
	for place, n := range more {
		folded[place] += fmt.Sprintf(" (And %s more like it.)", count(n))
	}
	return folded
}

// UnfoldedNotes are all the notes where some were folded, and else none.
func (a analysis) UnfoldedNotes() []string {
	if len(a.allNotes) == len(a.Notes) {
		return nil
	}
	return a.allNotes
}
