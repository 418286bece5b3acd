package timing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/measure"
)

// Overrides are the variables, as NAME=VALUE, that each side of a comparison runs under.
type Overrides struct{ Reference, Tuned []string }

// Result is what a comparison found for one job.
type Result struct {
	backend.Timing
	// Ran is the index of the solution that ran on the tuned side, where the program tells.
	Ran *int32
}

// Verdict is how a problem did in a winner's trial.
type Verdict struct {
	Speedup measure.Interval `json:"speedup"`
	Wrong   string           `json:"wrong,omitempty"`
	Ran     *int32           `json:"ran,omitempty"`
	// A verdict with either of these is not stored.
	Invalid   string `json:"-"`
	Postponed bool   `json:"-"`
}

// Verdict sums the result up.
func (r Result) Verdict() Verdict {
	v := Verdict{Wrong: r.Wrong, Ran: r.Ran, Invalid: r.Invalid, Postponed: r.Postponed}
	if len(r.Tuned) > 0 {
		v.Speedup = measure.Pairs{Old: r.Reference, New: r.Tuned}.Speedup()
	}
	return v
}

// Objection says why the verdict rules a winner out, or gives "". The arguments name the two sides.
func (v Verdict) Objection(winner, reference string) string {
	switch {
	case v.Wrong != "":
		return winner + " failed its trial: " + v.Wrong
	case v.Invalid != "":
		return "its winner could not be confirmed: " + v.Invalid
	case v.Speedup.Loses():
		return fmt.Sprintf("%s is slower than %s (%.2fx)", winner, reference, v.Speedup.Median)
	}
	return ""
}

// Ranking is what a search among a library's solutions found for one problem.
type Ranking struct {
	// Solutions are the fastest, in order. rocblas-gemm-tune gives only the first, and no time.
	Solutions []Timed `json:"solutions"`
	// Default is the library's own choice, where the program tells.
	Default *Timed `json:"default,omitempty"`
	// Unsupported says why the library cannot run the problem at all.
	Unsupported string `json:"unsupported,omitempty"`
}

// Timed is a solution with the time of a call in a search.
type Timed struct {
	override.Solution
	Micros float64 `json:"us,omitempty"`
}

// NoAnswer is the error of a program that gave no result for a problem.
type NoAnswer struct {
	Err error
	// crashed is set where the kernel may be to blame.
	crashed bool
}

func (e NoAnswer) Error() string { return e.Err.Error() }

func (e NoAnswer) Unwrap() error { return e.Err }

// Failure is the NoAnswer of a program that failed on one problem, and printed this output.
func Failure(err error, output string) error {
	return NoAnswer{Err: err, crashed: fault.MachineFailure(output+err.Error()) == nil}
}

// Crashed reports whether an error is a Failure that the machine's state does not explain.
func Crashed(err error) bool {
	var missing NoAnswer
	return errors.As(err, &missing) && missing.crashed
}

// AppendOutput keeps what a program printed at the end of a file.
func AppendOutput(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
