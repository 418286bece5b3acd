package tuning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

// Tune searches what is left, confirms the winners, and writes the logic of those that beat rocBLAS.
func (t *Tuner) Tune(ctx context.Context, request backend.TuneRequest) (backend.Tuning, error) {
	var result backend.Tuning
	sizes, err := t.plan(request)
	if err != nil {
		return result, err
	}
	failures, err := t.search(ctx, sizes, request.Budget)
	if err != nil {
		return result, err
	}
	if len(failures) > 0 {
		result.Failed = fmt.Errorf("%d of the chunks failed; the same command tries them again:\n%w", len(failures), errors.Join(failures...))
		if !slices.ContainsFunc(sizes, func(s *size) bool { return s.chunk != nil }) {
			return result, result.Failed
		}
	}
	families := t.families(sizes)
	if err := t.confirm(ctx, families); err != nil {
		return result, errors.Join(err, result.Failed)
	}
	home, admitted := map[*size]*family{}, map[string][]*size{}
	for _, f := range families {
		for _, s := range f.sizes {
			home[s] = f
		}
		if ok, _ := f.admitted(); ok {
			for _, s := range f.winners() {
				admitted[s.space.config.Path] = append(admitted[s.space.config.Path], s)
			}
		}
	}
	for _, c := range request.Configs {
		paths, err := t.writeLogic(ctx, admitted[c.Path], t.Work.Logic(c.Path))
		if err != nil {
			return result, err
		}
		for _, path := range paths {
			result.Logic = append(result.Logic, t.Work.Rel(path))
		}
	}
	t.account(sizes, home, &result)
	return result, nil
}

// account gives every problem its outcome, and lists those that stay with rocBLAS.
func (t *Tuner) account(sizes []*size, home map[*size]*family, result *backend.Tuning) {
	left := 0
	for _, s := range sizes {
		for _, j := range s.jobs {
			o := s.outcome(j, home[s])
			result.Outcomes = append(result.Outcomes, o)
			if o.Reason == outOfBudget || home[s] != nil && home[s].verdicts[j.ID()].unanswered {
				left++
			}
			if s.chunk != nil && o.Status != gemm.Tuned {
				t.Log.Printf("tune: %s stays with rocBLAS: %s", j.Problem, o.Reason)
			}
		}
	}
	if left > 0 {
		result.Pending = fmt.Sprintf("%d problems were left for the next run", left)
		t.Log.Warnf("%s; the same command goes on with them", result.Pending)
	}
}

func (s *size) outcome(j gemm.Job, f *family) backend.Outcome {
	row, won := s.winner()
	if s.chunk == nil {
		return backend.Outcome{Job: j, Status: gemm.Skipped, Reason: s.unsearched}
	} else if !won {
		return backend.Outcome{Job: j, Status: gemm.Reference, Reason: "no kernel of the search space fits it"}
	}
	o, v := backend.Outcome{Job: j, Status: gemm.Reference}, f.verdicts[j.ID()]
	switch _, harmed := f.admitted(); {
	case v.invalid != "":
		o.Status, o.Reason = gemm.Skipped, v.objection()
	case v.objection() != "":
		o.Reason = v.objection()
	case !v.Speedup.Wins():
		o.Reason = fmt.Sprintf("Tensile's winner is no faster than rocBLAS (%.2fx)", v.Speedup.Median)
	case harmed != nil:
		o.Reason = fmt.Sprintf("it would share its kernel with %s, where %s", harmed.Problem, f.verdicts[harmed.ID()].objection())
	default:
		o.Status, o.Solution = gemm.Tuned, s.chunk.file.Solutions[row.Solution].Name()
	}
	return o
}
