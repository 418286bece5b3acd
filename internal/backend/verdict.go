package backend

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// Verdict is validate's record of whether the library may be served. Unlike the timings, it outlasts a change of log.
type Verdict struct {
	// Passed says that validate last ran to its end, and found nothing wrong.
	Passed bool `json:"passed"`
	// Library is the LibraryKey of the one that it found right, or "".
	Library string `json:"library,omitempty"`
	// Wrong results stay until their entry is gone, or is checked again and found right.
	Wrong []WrongResult `json:"wrong,omitempty"`
}

// WrongResult is a problem on which the library gave a wrong result, crashed or hung.
type WrongResult struct {
	Problem gemm.Problem `json:"problem"`
	// Entry is the problem whose winner served it.
	Entry  gemm.Problem `json:"entry"`
	Reason string       `json:"reason"`
}

// EntryLister is a Backend whose library keeps the entries of earlier logs and of the base.
type EntryLister interface {
	// EntryChecks gives an outcome of CheckOf for each entry of the built library, and one for each region.
	EntryChecks() ([]Outcome, error)
}

// CheckOf asks Validate to check the library on a problem that is not in the log, and that an entry serves.
func CheckOf(p, entry gemm.Problem) Outcome {
	job := gemm.Job{Problem: p, Alpha: 1, Calls: 1}
	if p.BetaClass != gemm.BetaZero {
		job.Beta = 1 // TimingScalars replaces it where the class is another.
	}
	return Outcome{Job: job, Status: gemm.Tuned, Centre: &entry, CheckOnly: true}
}

// LibraryKey identifies a folder's built library.
func LibraryKey(work layout.Work) (string, error) {
	paths, err := layout.Files(work.Library())
	if err != nil {
		return "", err
	}
	var digests []string
	for _, path := range paths {
		digest, err := fileio.Digest(path)
		if err != nil {
			return "", err
		}
		digests = append(digests, digest)
	}
	return fileio.Key(digests...), nil
}

// ReadVerdict reads a folder's verdict. A damaged one has not passed.
func ReadVerdict(work layout.Work) Verdict {
	v, err := fileio.ReadJSON[Verdict](work.Verdict())
	if err == nil {
		return v
	}
	v = verdictOfTimings(work)
	v.Passed = v.Passed && errors.Is(err, fs.ErrNotExist)
	return v
}

// verdictOfTimings is the migration for folders of the releases that wrote no verdict.
func verdictOfTimings(work layout.Work) (v Verdict) {
	timings, err := fileio.ReadJSON[Timings](work.TunedTimings())
	for _, s := range timings.Problems {
		if s.Wrong != "" {
			v.Wrong = append(v.Wrong, WrongResult{Problem: s.Problem, Entry: s.Problem, Reason: s.Wrong})
		}
	}
	v.Passed = len(v.Wrong) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
	if v.Passed && err == nil {
		v.Library, _ = LibraryKey(work) // One that cannot be read counts as unchecked.
	}
	return v
}

// Forget removes the wrong results that gone picks.
func (v *Verdict) Forget(gone func(WrongResult) bool) { v.Wrong = slices.DeleteFunc(v.Wrong, gone) }

// LibraryVerdict fails where a folder's library must not be served. Otherwise it reports whether validate found this
// very library right, which it has not after --until merge.
func LibraryVerdict(work layout.Work) (checked bool, err error) {
	v := ReadVerdict(work)
	if len(v.Wrong) > 0 {
		return false, fault.Gate("the library of %s gave a wrong result for %s, so it is not used; tune again with `%s`",
			work, v.Wrong[0].Problem, work.RunCommand("--redo=tune"))
	}
	if !v.Passed {
		return false, fmt.Errorf("validate has not finished checking the library of %s, so it is not used; go on with `%s`", work, work.RunCommand())
	}
	key, err := LibraryKey(work)
	return key == v.Library, err
}
