package backend

import (
	"cmp"
	"errors"
	"io/fs"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// Withdrawal is a winner that leaves the library, since validate timed it slower than the reference or found it wrong.
type Withdrawal struct {
	// Problem is the winner's own or, for a range or a region, that of its sample.
	Problem gemm.Problem `json:"problem"`
	Reason  string       `json:"reason"`
	// Wrong marks a wrong entry, which may be of an earlier log or of the base.
	Wrong bool `json:"wrong,omitempty"`
}

// withdrawals is the record of them. It holds for one tuning, so a new one gives every winner another chance.
type withdrawals struct {
	TuningDigest string       `json:"tuning"`
	Winners      []Withdrawal `json:"winners"`
}

// readWithdrawals gives those of the folder's present tuning. A damaged record only costs their timing again.
func readWithdrawals(work layout.Work) (withdrawals, error) {
	digest, err := fileio.Digest(work.Tuning())
	stored, errRead := fileio.ReadJSON[withdrawals](work.Withdrawn())
	if errors.Is(errRead, fs.ErrPermission) {
		return stored, errRead
	} else if errRead != nil || stored.TuningDigest != digest {
		return withdrawals{TuningDigest: digest}, err
	}
	return stored, err
}

// Withdraw adds to the winners that ReadTuning leaves out.
func Withdraw(work layout.Work, winners []Withdrawal) error {
	w, err := readWithdrawals(work)
	if err != nil {
		return err
	}
	w.Winners = append(w.Winners, winners...)
	return fileio.WriteJSON(work.Withdrawn(), w)
}

// ReadTuning reads the record of the tune stage, with the reference in place of each withdrawn winner.
func ReadTuning(work layout.Work) (Tuning, error) {
	t, err := fileio.ReadJSON[Tuning](work.Tuning())
	if err != nil {
		return t, err
	}
	w, err := readWithdrawals(work)
	reasons := map[gemm.Problem]string{}
	for _, winner := range w.Winners {
		reasons[winner.Problem] = winner.Reason
		if winner.Wrong {
			t.Withdrawn = append(t.Withdrawn, winner.Problem)
		}
	}
	for i := range t.Outcomes {
		o := &t.Outcomes[i]
		if reason := reasons[o.Problem]; reason != "" {
			o.Status, o.Reason, o.Solution = gemm.Reference, reason, ""
			t.Withdrawn = append(t.Withdrawn, o.Problem)
		}
		for j, r := range o.Below {
			if r.Sample != nil && reasons[r.Sample.Problem] != "" {
				o.Below[j] = Range{Range: r.Range, Reason: reasons[r.Sample.Problem]}
				t.Withdrawn = append(t.Withdrawn, r.Top)
			}
		}
	}
	t.withdrawRegions(reasons)
	return t, err
}

// withdrawRegions takes out the regions whose centre or sample was withdrawn. The problems that they served go back to
// the reference.
func (t *Tuning) withdrawRegions(reasons map[gemm.Problem]string) {
	byCentre := map[gemm.Problem]string{}
	for _, o := range t.Outcomes {
		for i, r := range o.Regions {
			reason := reasons[r.Centre]
			if r.Sample != nil {
				reason = cmp.Or(reason, reasons[r.Sample.Problem])
			}
			if reason == "" {
				continue
			}
			byCentre[r.Centre] = reason
			o.Regions[i] = Region{Region: r.Region, Reason: reason}
			if r.Centre == o.Problem {
				t.WithdrawnRegions = append(t.WithdrawnRegions, r.Centre)
			} else { // Only the sample vouches for a centre that is not logged.
				t.Withdrawn = append(t.Withdrawn, r.Centre)
			}
		}
	}
	for i := range t.Outcomes {
		if o := &t.Outcomes[i]; o.Centre != nil && byCentre[*o.Centre] != "" {
			o.Status, o.Reason, o.Solution = gemm.Reference, byCentre[*o.Centre], ""
		}
	}
}
