package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

func (v *validation) saveVerdict() error { return fileio.WriteJSON(v.Work.Verdict(), v.verdict) }

// openVerdict withholds a library that is not yet known to be right, in case this run does not end.
func (v *validation) openVerdict() error {
	v.verdict = backend.ReadVerdict(v.Work)
	key, err := backend.LibraryKey(v.Work)
	if err != nil {
		return err
	}
	v.verdict.Passed = v.verdict.Passed && v.verdict.Library == key
	return v.saveVerdict()
}

// noteResult updates the verdict after a check. A wrong result is saved at once, since the run may be killed.
func (v *validation) noteResult(t backend.Timing) error {
	if t.Wrong == "" && t.Invalid != "" {
		return nil
	}
	v.verdict.Forget(func(w backend.WrongResult) bool { return w.Problem == t.Problem })
	if t.Wrong == "" {
		return nil
	}
	entry, known := v.entries[t.Problem]
	if !known {
		entry = t.Problem
	}
	v.verdict.Passed, v.verdict.Library = false, ""
	v.verdict.Wrong = append(v.verdict.Wrong, backend.WrongResult{Problem: t.Problem, Entry: entry, Reason: t.Wrong})
	return v.saveVerdict()
}

// planChecks gives what must be checked besides the log's outcomes: the entries that earlier logs and the base left in
// the library, and the problems that were wrong before. It forgets the wrong results whose entry is gone.
func (v *validation) planChecks(outcomes []backend.Outcome) ([]backend.Outcome, error) {
	candidates, err := v.entryChecks()
	if err != nil {
		return nil, err
	}
	inLibrary := map[gemm.Problem]bool{}
	for _, o := range candidates {
		inLibrary[*o.Centre] = true
	}
	for _, w := range v.verdict.Wrong {
		if inLibrary[w.Entry] {
			candidates = append(candidates, backend.CheckOf(w.Problem, w.Entry))
		}
	}
	var checks []backend.Outcome
	planned := map[gemm.Problem]bool{}
	for _, o := range slices.Concat(outcomes, candidates) {
		if o.Centre != nil {
			v.entries[o.Problem] = *o.Centre
		}
		if o.CheckOnly && !planned[o.Problem] {
			checks = append(checks, o)
		}
		planned[o.Problem] = true
	}
	v.verdict.Forget(func(w backend.WrongResult) bool { return !planned[w.Problem] })
	return checks, nil
}

// entryChecks cover the library's entries or, where the back end cannot list them, those that the base had wrong.
func (v *validation) entryChecks() (checks []backend.Outcome, err error) {
	if b, ok := v.Backend.(backend.EntryLister); ok {
		return b.EntryChecks()
	}
	if v.Settings.Base != "" {
		for _, w := range backend.ReadVerdict(layout.Work(v.Settings.Base)).Wrong {
			checks = append(checks, backend.CheckOf(w.Problem, w.Entry))
		}
	}
	return checks, nil
}

// findWrongEntries makes the checks of planChecks, and gives the entries that failed them. Tuning this log again would
// not replace those, so they leave the library.
func (v *validation) findWrongEntries(ctx context.Context, checks []backend.Outcome) (withdrawn []backend.Withdrawal, err error) {
	if len(checks) == 0 {
		return nil, nil
	}
	known := slices.Clone(v.verdict.Wrong)
	v.Log.Detailf("validate: checking %d more problems, for the entries that are not of this log", len(checks))
	if err := v.time(ctx, checks); err != nil {
		return nil, err
	}
	if _, ok := v.Backend.(backend.EntryLister); !ok {
		return nil, nil
	}
	for _, w := range v.verdict.Wrong {
		if !slices.ContainsFunc(checks, func(o backend.Outcome) bool { return o.Problem == w.Problem }) {
			continue
		}
		reason := fmt.Sprintf("its entry was withdrawn, since on %s %s", w.Problem, w.Reason)
		withdrawn = append(withdrawn, backend.Withdrawal{Problem: w.Entry, Reason: reason, Wrong: true})
		if slices.ContainsFunc(known, func(k backend.WrongResult) bool { return k.Entry == w.Entry }) {
			v.Log.Warnf("the entry for %s is still wrong, and leaves the library", w.Entry)
		} else {
			v.newlyWrong = append(v.newlyWrong, w)
		}
	}
	return withdrawn, nil
}

// forgetWrongEntries clears the wrong results of entries that have left the library. Where the log has such a problem,
// it is checked and timed anew.
func (v *validation) forgetWrongEntries(withdrawn []backend.Withdrawal) {
	isGone := func(wrong backend.WrongResult) bool {
		return slices.ContainsFunc(withdrawn, func(w backend.Withdrawal) bool { return w.Wrong && w.Problem == wrong.Entry })
	}
	for _, wrong := range v.verdict.Wrong {
		if isGone(wrong) {
			delete(v.timings, wrong.Problem)
		}
	}
	v.verdict.Forget(isGone)
}

// closeVerdict saves the verdict on the library as it now is, and gives the error that the run is to end with.
// complete says that the machine let every check be made.
func (v *validation) closeVerdict(complete bool) (unfinished, err error) {
	v.verdict.Passed, v.verdict.Library = len(v.verdict.Wrong) == 0, ""
	if v.verdict.Passed && complete {
		if v.verdict.Library, err = backend.LibraryKey(v.Work); err != nil {
			return nil, err
		}
	}
	if !v.verdict.Passed {
		unfinished = fault.Gate("the library gave wrong results, so do not use it; tune again with `%s`:%s",
			v.Work.RunCommand("--redo=tune"), listWrong(v.verdict.Wrong))
	} else if len(v.newlyWrong) > 0 {
		unfinished = fault.Gate("entries of an earlier log or of --base gave wrong results; the library was rebuilt without them, and may be used:%s",
			listWrong(v.newlyWrong))
	}
	return unfinished, v.saveVerdict()
}

func listWrong(results []backend.WrongResult) string {
	var text strings.Builder
	for _, w := range results {
		fmt.Fprintf(&text, "\n  %s: %s", w.Problem, w.Reason)
	}
	return text.String()
}
