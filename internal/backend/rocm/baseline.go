package rocm

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

var errOtherMethod = errors.New("the old library was made with the other --method")

// baseline implements backend.Baseline.
type baseline struct {
	compare comparer
	// scratch takes the programs' output.
	scratch string
}

// OpenBaseline implements backend.BaselineTimer.
func (b *Backend) OpenBaseline(_ context.Context, dir string) (_ backend.Baseline, err error) {
	if _, err := override.Read(dir); err == nil {
		return nil, errOtherMethod
	}
	c := b.comparison()
	c.Baseline, c.Library = dir, b.Work.Library()
	c.Dir, err = os.MkdirTemp("", "gemmtune-")
	return baseline{c.Run, c.Dir}, err
}

// OpenBaseline implements backend.BaselineTimer.
func (s *Selector) OpenBaseline(_ context.Context, dir string) (backend.Baseline, error) {
	earlier, err := override.Read(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errOtherMethod
	case err != nil:
		return nil, err
	case earlier.Target != s.target:
		return nil, errors.New("the old override files hold for other libraries or another GPU")
	}
	built, err := override.Read(s.Work.Library())
	if err != nil {
		return nil, err
	}
	called := map[gemm.Problem]gemm.Callers{} // A config may have named another library than the log.
	for _, e := range slices.Concat(earlier.Entries, built.Entries) {
		for _, j := range e.Jobs {
			called[j.Problem] = j.Callers
		}
	}
	overrides := timing.Overrides{Reference: earlier.Variables(dir), Tuned: built.Variables(s.Work.Library())}
	scratch, err := os.MkdirTemp("", "gemmtune-")
	compare := func(ctx context.Context, jobs []gemm.Job, each func(timing.Result) error) error {
		for i, j := range jobs {
			jobs[i].Callers = cmp.Or(called[j.Problem], j.Callers)
		}
		return s.programs.Compare(ctx, overrides, scratch, jobs, each)
	}
	return baseline{compare, scratch}, err
}

// Visit makes a visit of each pair, since each sample is a run of the program.
func (b baseline) Visit(ctx context.Context, outcomes []backend.Outcome) ([]measure.Visits, error) {
	jobs, index := make([]gemm.Job, len(outcomes)), map[gemm.Problem]int{}
	for i, o := range outcomes {
		jobs[i], index[o.Problem] = o.Job, i
	}
	visits := make([]measure.Visits, len(outcomes))
	err := b.compare(ctx, jobs, func(r timing.Result) error {
		if r.Wrong != "" {
			return fault.Gate("%s: %s", r.Problem, r.Wrong)
		}
		i := index[r.Problem]
		for pair := range r.Tuned {
			visits[i] = append(visits[i], measure.Pairs{Old: r.Reference[pair : pair+1], New: r.Tuned[pair : pair+1]})
		}
		return nil
	})
	return visits, err
}

func (b baseline) Close() { _ = os.RemoveAll(b.scratch) }
