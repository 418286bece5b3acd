package worker

import (
	"context"
	"fmt"
	"math"

	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// data is what A and B hold in a check. name is the worker's word for it.
type data struct{ name, description string }

var (
	signedData    = data{"own", "signed"}
	positiveData  = data{"positive", "all-positive"}
	scaledData    = data{"scaled", "widely scaled"}
	notFiniteData = data{"not_finite", "not finite"}
)

func (s *Session) useData(ctx context.Context, d data) error {
	_, err := s.Ask(ctx, s.SetupLimit, "data name="+d.name)
	return err
}

// errorKey is all that the reference's error depends on.
type errorKey struct {
	problem gemm.Problem
	scalars harness.Scalars
	data    data
}

// EmulationErrors measures the kernel's error and the reference's on an f32 problem, on each kind of finite data. It
// gives the pair that is worst for the kernel, and stops at one that is not acceptable.
func (k *Kernel) EmulationErrors(ctx context.Context) (worst gemm.EmulationErrors, _ error) {
	for _, d := range []data{signedData, positiveData, scaledData} {
		reference, err := k.session.referenceError(ctx, d)
		if err != nil {
			return worst, err
		}
		own, err := k.errorNorm(ctx, d)
		if err != nil {
			return worst, err
		}
		if worst = worst.Worse(gemm.EmulationErrors{Data: d.description, Error: own, Reference: reference}); !worst.Acceptable() {
			break
		}
	}
	return worst, nil
}

func (s *Session) referenceError(ctx context.Context, d data) (float64, error) {
	key := errorKey{s.Problem().Problem, s.Problem().Checked, d}
	if norm, known := s.referenceErrors[key]; known {
		return norm, nil
	}
	norm, err := s.Reference().errorNorm(ctx, d)
	if err == nil {
		s.referenceErrors[key] = norm
	}
	return norm, err
}

// ErrorNorm is the error on signed data. Results that differ in any bit all but certainly differ in it.
func (k *Kernel) ErrorNorm(ctx context.Context) (float64, error) { return k.errorNorm(ctx, signedData) }

// errorNorm is the norm of the difference from the product in f64, as a share of that product's norm.
func (k *Kernel) errorNorm(ctx context.Context, d data) (float64, error) {
	s := k.session
	if err := s.useData(ctx, d); err != nil {
		return 0, err
	}
	if _, err := s.Ask(ctx, s.SetupLimit, "expect"); err != nil {
		return 0, err
	}
	if _, err := s.Ask(ctx, s.limit(1)+slowestTime(s.Problem()), "run "+k.fields); err != nil {
		return 0, err
	}
	norm, err := s.Number(ctx, s.SetupLimit, "norm")
	if err == nil && (math.IsNaN(norm) || math.IsInf(norm, 0)) {
		return 0, &search.Failure{Kind: search.Wrong, Reason: fmt.Sprintf("its error on %s data is not finite", d.description)}
	}
	return norm, err
}
