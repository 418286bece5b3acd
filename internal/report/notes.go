package report

import (
	"fmt"
	"regexp"
)

// variableWords are those in which notes of one kind differ: numbers, names of problems, and m, n or k.
var variableWords = regexp.MustCompile(`\S*[\d_]\S*|\b[mnk]\b`)

// foldNotes keeps the first of each kind of note, and says how many more there are.
func foldNotes(notes []string) []string {
	folded := []string{}
	places := map[string]int{}
	more := map[int]int{}
	for _, note := range notes {
		kind := variableWords.ReplaceAllString(note, "")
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
