package backend

import (
	"fmt"

	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// EntrySharer is a Backend whose tuner decides on each problem by itself, although some share an entry of its library.
type EntrySharer interface {
	// SharedEntry is the same for those problems.
	SharedEntry(gemm.Problem) gemm.Problem
}

// ReadServed is ReadTuning with each outcome as the back end's library serves it. Where several problems share an
// entry, the heaviest decides for all.
func ReadServed(work layout.Work, b Backend) (Tuning, error) {
	t, err := ReadTuning(work)
	if sharer, ok := b.(EntrySharer); ok && err == nil {
		t.shareEntries(sharer.SharedEntry)
	}
	return t, err
}

// Deciders gives the outcome that decides what each entry runs, by the entry's key.
func Deciders(outcomes []Outcome, key func(gemm.Problem) gemm.Problem) map[gemm.Problem]Outcome {
	deciders := map[gemm.Problem]Outcome{}
	for _, o := range outcomes {
		if o.Status == gemm.Skipped {
			continue
		}
		if other, taken := deciders[key(o.Problem)]; !taken || o.decidesBefore(other) {
			deciders[key(o.Problem)] = o
		}
	}
	return deciders
}

// decidesBefore puts a problem that was searched before one that was answered from its group, and then the heavier first.
func (o Outcome) decidesBefore(other Outcome) bool {
	if (o.Centre == nil) != (other.Centre == nil) {
		return o.Centre == nil
	}
	return gemm.HeavierFirst(o.Job, other.Job) < 0
}

func (t *Tuning) shareEntries(key func(gemm.Problem) gemm.Problem) {
	// A winner's region goes with it, and the problems in that may decide for further ones.
	for t.withdrawOverruled(key) {
	}
	deciders := Deciders(t.Outcomes, key)
	for i := range t.Outcomes {
		o := &t.Outcomes[i]
		d := deciders[key(o.Problem)]
		if o.Status == gemm.Skipped || d.Status != gemm.Tuned || o.Status == d.Status && o.Solution == d.Solution {
			continue
		}
		o.Status, o.Reason, o.Solution = gemm.Tuned, "", d.Solution
	}
}

// withdrawOverruled takes out the winners whose entry keeps the reference, and reports whether there were any.
func (t *Tuning) withdrawOverruled(key func(gemm.Problem) gemm.Problem) bool {
	deciders := Deciders(t.Outcomes, key)
	reasons := map[gemm.Problem]string{}
	for i := range t.Outcomes {
		o := &t.Outcomes[i]
		if d := deciders[key(o.Problem)]; o.Status == gemm.Tuned && d.Status == gemm.Reference {
			o.Status, o.Solution = gemm.Reference, ""
			o.Reason = fmt.Sprintf("the library cannot tell its calls from those of %s, which keeps the reference", d.Problem)
			reasons[o.Problem] = o.Reason
			t.Withdrawn = append(t.Withdrawn, o.Problem)
		}
	}
	t.withdrawRegions(reasons)
	return len(reasons) > 0
}

// TunedJobs are those of a work folder's last log that have a winner in its library.
func TunedJobs(work layout.Work) (jobs []gemm.Job, err error) {
	t, err := ReadTuning(work)
	for _, o := range t.Outcomes {
		if o.Status == gemm.Tuned {
			jobs = append(jobs, o.Job)
		}
	}
	return jobs, err
}
