// Package gate times the library of an earlier run against that of a new one, in turns and on the same buffers.
//
// Stored figures of two runs differ by whatever else the machine did in each, which hides a loss of 10 %. The verdicts
// are left to package compare.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/internal/tuning/measure"
)

// Side is a run's report, and the work folder that has its library.
type Side struct {
	Report report.Run
	Work   layout.Work
}

// check says why the side's library cannot stand for its report.
func (s Side) check() error {
	if _, err := os.Stat(s.Work.Library()); err != nil {
		return fmt.Errorf("%s is no work folder with a library", s.Work)
	}
	checked, err := backend.LibraryVerdict(s.Work)
	if err != nil || !checked {
		return fmt.Errorf("validate has not found the library of %s right", s.Work)
	}
	return nil
}

// Timing is one comparison of two libraries.
type Timing struct {
	Old, New Side
	Margin   float64
	Log      *progress.Log
	// Open gives the back end of the new side's folder, which the caller closes.
	Open func() (backend.Backend, error)
}

// Changes gives the new library's speed over the old one's, for the problems that both runs timed. Where the libraries
// cannot be timed here, it says why and gives none.
func (t Timing) Changes(ctx context.Context) (map[gemm.Problem]measure.Interval, error) {
	outcomes := t.commonProblems()
	if t.Margin == 0 || len(outcomes) == 0 || compare.Alike(t.Old.Report, t.New.Report, false) != nil {
		return nil, nil
	}
	if err := cmp.Or(t.Old.check(), t.New.check()); err != nil {
		t.useStored(err)
		return nil, nil
	}
	oldKey, errOld := backend.LibraryKey(t.Old.Work)
	newKey, errNew := backend.LibraryKey(t.New.Work)
	if err := errors.Join(errOld, errNew); err != nil {
		return nil, err
	}
	changes := map[gemm.Problem]measure.Interval{}
	if oldKey == newKey {
		t.Log.Printf("gate: the library is the same as before")
		for _, o := range outcomes {
			changes[o.Problem] = measure.Interval{Median: 1, Low: 1, High: 1}
		}
		return changes, nil
	}
	baseline, err := t.openBaseline(ctx)
	if err != nil {
		t.useStored(err)
		return nil, ctx.Err()
	}
	defer baseline.Close()
	t.Log.Printf("gate: timing the old library against the new one on %s", english.Plural(len(outcomes), "problem", ""))
	timed, err := measure.Gate(len(outcomes), t.Margin, func(open []int) ([]measure.Visits, error) {
		asked := make([]backend.Outcome, len(open))
		for at, i := range open {
			asked[at] = outcomes[i]
		}
		return baseline.Visit(ctx, asked)
	})
	if err != nil {
		return nil, fmt.Errorf("the gate: %w", err)
	}
	for i, change := range timed {
		if change.Median > 0 {
			changes[outcomes[i].Problem] = change
		}
	}
	if untimed := len(outcomes) - len(changes); untimed > 0 {
		t.useStored(fmt.Errorf("the old library could not run %s", english.Plural(untimed, "problem", "")))
	}
	return changes, nil
}

func (t Timing) useStored(why error) {
	t.Log.Warnf("%v, so the gate goes by the stored figures, which can miss a loss of 10%%", why)
}

// commonProblems are the new run's rows that the old run timed too.
func (t Timing) commonProblems() (outcomes []backend.Outcome) {
	timedBefore := map[gemm.Problem]bool{}
	for _, r := range t.Old.Report.Rows {
		timedBefore[r.Problem] = r.Verified
	}
	for _, r := range t.New.Report.Rows {
		if r.Verified && timedBefore[r.Problem] {
			outcomes = append(outcomes, backend.Outcome{Job: r.Job, Status: r.Status})
		}
	}
	return outcomes
}

func (t Timing) openBaseline(ctx context.Context) (backend.Baseline, error) {
	b, err := t.Open()
	if err != nil {
		return nil, err
	}
	validated, err := fileio.ReadJSON[backend.Timings](t.New.Work.TunedTimings())
	if err != nil {
		return nil, err
	}
	timer, ok := b.(backend.BaselineTimer)
	if !ok || !slices.Equal(b.Machine().All(), validated.Machine.All()) {
		return nil, errors.New("this machine is not the one that the new run was timed on")
	}
	return timer.OpenBaseline(ctx, t.Old.Work.Library())
}
