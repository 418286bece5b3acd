package validate

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// speedup is that of a problem's latest timing. It is not known for one that is wrong or has no usable times.
func (v *validation) speedup(p gemm.Problem) (s measure.Interval, known bool) {
	t := v.timings[p]
	if t.Wrong != "" || t.Invalid != "" || len(t.Tuned) == 0 || len(t.Tuned) != len(t.Reference) {
		return s, false
	}
	return measure.Pairs{Old: t.Reference, New: t.Tuned}.Split(t.Visits).Speedup(), true
}

// findLosers times the winners that came out slower than the reference again, and gives those that do not win then.
func (v *validation) findLosers(ctx context.Context, outcomes []backend.Outcome) ([]backend.Withdrawal, error) {
	winners := slices.DeleteFunc(slices.Clone(outcomes), func(o backend.Outcome) bool { return o.Status != gemm.Tuned })
	var suspects []backend.Outcome
	first := map[gemm.Problem]float64{}
	for _, o := range winners {
		if s, known := v.speedup(o.Problem); known && s.Median < 1 {
			suspects, first[o.Problem] = append(suspects, o), s.Median
		}
	}
	if len(suspects) == 0 {
		return nil, nil
	}
	v.Log.Printf("validate: timing again %s that came out slower than the reference", english.Plural(len(suspects), "entry", ""))
	if err := v.time(ctx, suspects); err != nil {
		return nil, err
	}
	reasons := map[gemm.Problem]string{}
	for _, o := range suspects {
		if s, known := v.speedup(o.Problem); known && !s.Wins() {
			reasons[v.entry(o.Problem)] = fmt.Sprintf("its entry was withdrawn, since validate timed %s at %.2fx and then at %.2fx",
				o.Problem, first[o.Problem], s.Median)
		}
	}
	var withdrawn []backend.Withdrawal
	for _, o := range winners {
		// A wrong result must stay on record.
		if reason := reasons[v.entry(o.Problem)]; reason != "" && v.timings[o.Problem].Wrong == "" {
			withdrawn = append(withdrawn, backend.Withdrawal{Problem: o.Problem, Reason: reason})
		}
	}
	return withdrawn, nil
}

// findInaccurate gives the problems on which the library emulates f32 with a larger error than the reference's.
func (v *validation) findInaccurate(outcomes []backend.Outcome) (withdrawn []backend.Withdrawal) {
	for _, o := range outcomes {
		if e := v.timings[o.Problem].Emulation; e != nil && !e.Acceptable() {
			reason := fmt.Sprintf("its entry was withdrawn, since on %s it emulates f32 with an error of %s", o.Problem, e)
			withdrawn = append(withdrawn, backend.Withdrawal{Problem: o.Problem, Reason: reason})
		}
	}
	return withdrawn
}

// entry is the same for problems that one entry of the library serves.
func (v *validation) entry(p gemm.Problem) gemm.Problem {
	if b, ok := v.Backend.(backend.EntryKeyer); ok {
		return b.EntryKey(p)
	}
	return p
}
