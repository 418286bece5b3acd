package analyze

import (
	"fmt"

	"gemmtune/internal/backend"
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
	return notes
}
