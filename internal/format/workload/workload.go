// Package workload reads logs of a program's GEMM calls into problems with call counts.
//
// Logs are streamed, so memory follows the distinct problems and not the file. A line that looks like a
// BLAS call is either counted or listed with the reason why not. Whether a back end can tune a problem
// is left to that back end.
package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// MaxProblems bounds the distinct problems of a workload. The largest published logs have about 4,000.
const MaxProblems = 100_000

// Filtered is what one option left out.
type Filtered struct {
	Option   string `json:"option"`
	Files    int    `json:"files,omitempty"`
	Problems int    `json:"problems,omitempty"`
	Calls    int64  `json:"calls,omitempty"`
}

// String says it in a sentence.
func (f Filtered) String() string {
	if f.Files > 0 {
		return fmt.Sprintf("%s left out %s", f.Option, plural(int64(f.Files), "file"))
	}
	return fmt.Sprintf("%s left out %s with %s", f.Option, plural(int64(f.Problems), "problem"), plural(f.Calls, "call"))
}

// Workload is what a log holds. In one that Read returns, no list is nil.
type Workload struct {
	// Problems are in normal form, heaviest first.
	Problems []gemm.Job `json:"problems"`
	Skipped  []Skipped  `json:"skipped"`
	Filtered []Filtered `json:"filtered"`
	// Notes tell of damaged files and of choices that changed the counts.
	Notes []string `json:"notes"`
	// OtherLines counts the lines that are neither blank nor calls: comments and the program's own output.
	OtherLines int64 `json:"other_lines"`
}

// Read reads the log file, pipe or folder at path. Where no problem is left it returns a fault.Input error
// and, with it, the workload that lists what was skipped.
func Read(ctx context.Context, path string, opt gemm.Filter) (Workload, error) {
	w := Workload{Problems: []gemm.Job{}, Skipped: []Skipped{}, Filtered: []Filtered{}, Notes: []string{}}
	if !slices.Contains([]string{"", "gemm", "batch", "both"}, opt.Definition) {
		return w, fault.Input("--problem-definition is %q; use gemm, batch or both", opt.Definition)
	}
	files, leftOut, err := listFiles(path, opt.Network)
	if err != nil {
		return w, err
	}
	if leftOut > 0 {
		w.Filtered = append(w.Filtered, Filtered{Option: "--network " + opt.Network, Files: leftOut})
	}
	t, m := newTally(), newMemo()
	for _, file := range files {
		if err := readFile(ctx, file, t, m); err != nil {
			return w, err
		}
	}
	jobs := t.finish()
	w.Skipped = append(w.Skipped, t.skipped.sorted()...)
	w.Notes = append(w.Notes, t.notes...)
	w.OtherLines = t.otherLines
	w.Problems = jobs
	w.apply(opt)
	if len(w.Problems) == 0 {
		return w, w.whyEmpty(path, len(jobs))
	}
	return w, nil
}

func (w *Workload) apply(opt gemm.Filter) {
	w.keep("--data-type "+string(opt.DataType), func(j gemm.Job) bool {
		return opt.DataType == "" || j.AType == opt.DataType
	})
	w.keep("--problem-definition "+opt.Definition, func(j gemm.Job) bool {
		if j.Batch > 1 || j.Pointers {
			return opt.Definition != "gemm"
		}
		return opt.Definition != "batch"
	})
	if opt.DisableStrides {
		for i, j := range w.Problems {
			w.Problems[i].Problem = j.Packed()
		}
	}
	w.Problems = gemm.Sum(w.Problems)
	if opt.CountOneAsTen {
		for i, j := range w.Problems {
			if j.Calls == 1 {
				w.Problems[i].Calls = 10
			}
		}
		w.Problems = gemm.Sum(w.Problems)
	}
}

func (w *Workload) keep(option string, wanted func(gemm.Job) bool) {
	left := Filtered{Option: option}
	w.Problems = slices.DeleteFunc(w.Problems, func(j gemm.Job) bool {
		if wanted(j) {
			return false
		}
		left.Problems++
		left.Calls = addCounts(left.Calls, j.Calls)
		return true
	})
	if left.Problems > 0 {
		w.Filtered = append(w.Filtered, left)
	}
}

func (w Workload) whyEmpty(path string, found int) error {
	var causes []string
	for _, f := range w.Filtered {
		causes = append(causes, f.String())
	}
	if found > 0 {
		return fault.Input("%s: no GEMM is left: %s; drop the option, or record a log that has such calls",
			path, strings.Join(causes, ", "))
	}
	if len(w.Skipped) > 0 {
		first := w.Skipped[0]
		causes = append(causes, fmt.Sprintf("%s skipped, the first at %s:%d: %s",
			plural(w.SkippedLines(), "line"), first.File, first.Line, first.Reason))
	}
	causes = append(causes, w.Notes...)
	if len(causes) == 0 {
		causes = []string{"no line is a call in a known format, or the header of a table with the columns m, n and k"}
	}
	return fault.Input("%s: no GEMM to tune (%s); to record a log, run "+
		"`gemmtune record -o app.log -- COMMAND`, or set ROCBLAS_LAYER=2 on ROCm", path, strings.Join(causes, "; "))
}
