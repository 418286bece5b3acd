package rocm

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/backend/rocm/efficiency"
	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/tuning/measure"
)

// AfterReport writes the efficiency tables and, with --commit-branch, commits the logic. The analyze stage calls it.
func (b *Backend) AfterReport(_ context.Context, rows []report.Row) ([]string, error) {
	files, err := efficiency.Write(b.Work.Analysis(), b.comparison().Name, rows)
	if err != nil || b.ROCm.CommitBranch == "" {
		return files, err
	}
	return files, b.commit(rows)
}

// gains lists the tuned problems for a commit message. It fails unless validate passed: every result was right,
// every tuned problem was timed, and no problem got slower.
func (b *Backend) gains(rows []report.Row) ([]string, error) {
	tuning, err := backend.ReadTuning(b.Work)
	if err != nil {
		return nil, err
	}
	tuned := map[gemm.Problem]bool{}
	for _, o := range tuning.Outcomes {
		tuned[o.Problem] = o.Status == gemm.Tuned
	}
	var gains, faults []string
	for _, r := range rows {
		speedup := measure.Interval{Median: r.Speedup, Low: r.SpeedupLow, High: r.SpeedupHigh}
		switch {
		case !r.Verified && (tuned[r.Problem] || r.Status != gemm.Skipped):
			faults = append(faults, fmt.Sprintf("%s: %s", r.Problem, r.Reason))
		case r.Verified && speedup.Loses():
			faults = append(faults, fmt.Sprintf("%s: slower than untuned (%.2fx)", r.Problem, r.Speedup))
		case tuned[r.Problem]:
			gains = append(gains, fmt.Sprintf("%s: %.1f us to %.1f us (%.2fx)", r.Problem, r.ReferenceUS, r.TunedUS, r.Speedup))
		}
	}
	if len(faults) > 0 {
		return nil, fault.Gate("nothing was committed to %s, since validate did not pass:\n  %s", b.ROCm.CommitBranch, strings.Join(faults, "\n  "))
	}
	return gains, nil
}

func (b *Backend) commit(rows []report.Row) error {
	gains, err := b.gains(rows)
	if err != nil {
		return err
	}
	final := library.FinalLogicDir(b.Work, b.gpu.GPU)
	clone, branch := b.Work.RocBLAS(), b.ROCm.CommitBranch
	paths, err := logic.Find(final)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, path := range paths {
		inClone := filepath.Join(b.sources.rocBLAS, library.LogicFolder, strings.TrimPrefix(path, final))
		files[strings.TrimPrefix(inClone, clone+"/")] = path
	}
	m := b.Machine()
	message := fmt.Sprintf("Tune %s for %s\n\nMeasured with rocblas-bench on %s,\nagainst %s:\n\n%s\n",
		b.generator.Library(), b.Name, m.Device, m.Reference, strings.Join(gains, "\n"))
	switch hash, err := checkout.Commit(clone, branch, message, files); {
	case err != nil:
		return fmt.Errorf("cannot commit to %s: %w", branch, err)
	case hash == "":
		b.Log.Printf("analyze: there is no change in the logic to commit to %s", branch)
	default:
		b.Log.Printf("analyze: committed %.12s to the branch %s of %s", hash, branch, clone)
	}
	return nil
}
