package analyze

import (
	"fmt"
	"maps"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

// unserved has a note for each range that the library leaves to the reference, wholly or in part.
func unserved(tuning backend.Tuning) (notes []string) {
	for _, o := range tuning.Outcomes {
		for _, r := range o.Below {
			high, reason := r.High(), r.Reason
			if r.From > 0 {
				high, reason = r.From-1, "the range's winner was no sure gain there"
			}
			if high >= r.Low {
				notes = append(notes, fmt.Sprintf("Below %s, %s from %d to %d stays on the reference: %s.", o.Problem, r.Along, r.Low, high, reason))
			}
		}
	}
	return append(notes, unservedRegions(tuning)...)
}

// unservedRegions has a note for each reason why winners serve only their own sizes.
func unservedRegions(tuning backend.Tuning) (notes []string) {
	centres := map[string][]gemm.Problem{}
	for _, o := range tuning.Outcomes {
		for _, r := range o.Regions {
			if r.Reason != "" {
				centres[r.Reason] = append(centres[r.Reason], r.Centre)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(centres)) {
		which := centres[reason][0].String()
		if more := len(centres[reason]) - 1; more > 0 {
			which += fmt.Sprintf(" and %d more", more)
		}
		notes = append(notes, fmt.Sprintf("No region serves the sizes around %s: %s.", which, reason))
	}
	return notes
}
