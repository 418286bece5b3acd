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
	sizes, result.Outcomes, err = t.withoutGEMV(ctx, sizes)
	if err != nil {
		return result, err
	}
	failures, err := t.search(ctx, sizes, request.Budget)
	if err != nil {
		return result, err
	}
	if len(failures) > 0 {
		result.Failed = fmt.Errorf("%d of the chunks failed; the same command tries them again:\n%w", len(failures), errors.Join(failures...))
		if !slices.ContainsFunc(sizes, (*size).searched) {
			return result, result.Failed
		}
	}
	shapes := t.loadShapes(sizes)
	if err := t.confirm(ctx, shapes); err != nil {
		return result, errors.Join(err, result.Failed)
	}
	byConfig := map[string][]*size{}
	for _, sh := range shapes {
		if sh.gains() && sh.harmed() == nil {
			for _, s := range sh.winners {
				byConfig[s.space.config.Path] = append(byConfig[s.space.config.Path], s)
			}
		}
	}
	for _, c := range request.Configs {
		paths, err := t.writeLogic(ctx, byConfig[c.Path], t.Work.Logic(c.Path))
		if err != nil {
			return result, err
		}
		for _, path := range paths {
			result.Logic = append(result.Logic, t.Work.Rel(path))
		}
	}
	t.addOutcomes(sizes, &result)
	return result, nil
}

// addOutcomes gives every problem its outcome, and lists those that stay with rocBLAS.
func (t *Tuner) addOutcomes(sizes []*size, result *backend.Tuning) {
	left := 0
	for _, s := range sizes {
		for _, j := range s.jobs {
			o := s.outcome(j)
			result.Outcomes = append(result.Outcomes, o)
			if o.Reason == outOfBudget || s.shape.verdicts[j.ID()].Postponed {
				left++
			}
			if s.searched() && o.Status != gemm.Tuned {
				t.Log.Detailf("tune: %s stays with rocBLAS: %s", j.Problem, o.Reason)
			}
		}
	}
	if left > 0 {
		result.Pending = fmt.Sprintf("%d problems were left for the next run", left)
		t.Log.Warnf("%s; the same command goes on with them", result.Pending)
	}
}

func (s *size) outcome(j gemm.Job) backend.Outcome {
	o := backend.Outcome{Job: j, Status: gemm.Reference}
	v := s.shape.verdicts[j.ID()]
	harmed := s.shape.harmed()
	switch {
	case !s.searched():
		o.Status, o.Reason = gemm.Skipped, s.skipReason
	case s.chunk.winner(s) == nil:
		o.Reason = "no kernel of the search space fits it"
	case v.Invalid != "":
		o.Status, o.Reason = gemm.Skipped, objection(v)
	case objection(v) != "":
		o.Reason = objection(v)
	case !v.Speedup.Wins() && harmed == nil && s.shape.gains():
		o.Reason = fmt.Sprintf("the library gives it the winner of another problem of its size, which is as fast as rocBLAS here (%.2fx)", v.Speedup.Median)
	case !v.Speedup.Wins():
		o.Reason = fmt.Sprintf("Tensile's winner is no faster than rocBLAS (%.2fx)", v.Speedup.Median)
	case harmed != nil:
		o.Reason = fmt.Sprintf("it would share its kernel with %s, where %s", harmed.Problem, objection(s.shape.verdicts[harmed.ID()]))
	default:
		o.Status, o.Solution = gemm.Tuned, s.chunk.file.Solutions[s.chunk.winner(s).Solution].Name()
	}
	return o
}
