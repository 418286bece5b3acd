package cuda

import (
	"bytes"
	"errors"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// checkEdited checks the small plan on a job, with one piece of a kernel's source replaced.
func checkEdited(t *testing.T, s *worker.Session, j gemm.Job, file, old, replacement string) error {
	t.Helper()
	sound := s.Generator.Sources
	defer func() { s.Generator.Sources = sound }()
	if !bytes.Contains(sound.File(file), []byte(old)) {
		t.Fatalf("%s has no %q", file, old)
	}
	s.Generator.Sources = sound.With(cc.NewTree(map[string][]byte{file: bytes.Replace(sound.File(file), []byte(old), []byte(replacement), 1)}))
	_, err := s.Generator.Build(t.Context(), s.Generator.Unit(j.Problem, small))
	must(t, err)
	s.Use(j)
	return s.Plan(small).Check(t.Context())
}

func failedAs(err error, kind search.FailureKind) bool {
	failure, failed := errors.AsType[*search.Failure](err)
	return failed && failure.Kind == kind
}

func TestTheCheckKnowsEachActivation(t *testing.T) {
	cudatest.Any(t)
	s := session(t, open(t))
	for _, name := range activations {
		for _, dtype := range []gemm.DType{gemm.F32, gemm.F16} {
			j := job(dtype, "TN", 48, 24, 96)
			j.Epilogue = name
			s.Use(j)
			if err := s.Reference().Check(t.Context()); err != nil {
				t.Errorf("cuBLAS on %s: %v", j.ID(), err)
			}
		}
	}
	for _, tc := range []struct{ name, epilogue, old, replacement string }{
		{"no ReLU", "relu", "x < 0 ? 0 : x", "x"},
		{"a GELU that is off by under 0.0002", "gelu_bias", "cubic = 0.044715", "cubic = 0.0449"},
	} {
		if err := checkEdited(t, s, withEpilogue(tc.epilogue), "activation.cuh", tc.old, tc.replacement); !failedAs(err, search.Wrong) {
			t.Errorf("%s gave %v", tc.name, err)
		}
	}
}

func TestLibraryServesActivations(t *testing.T) {
	cudatest.Any(t)
	b := open(t)
	relu, gelu := withEpilogue("relu_bias"), withEpilogue("gelu_bias")
	winners := map[gemm.Problem]native.Winner[kernel.Plan]{relu.Problem: {Plan: splitAlgorithm(t, b, relu)}, gelu.Problem: {Plan: small}}
	built := buildTable(t, b, library.Table{Exact: native.Logic[kernel.Plan]{plain.Kind: winners}})
	for scene, want := range map[string]int64{"relu": rounds, "gelu": rounds, "bias": 0} {
		if seen, _ := play(t, b, built, shim.StatsVariable, scene); hits(seen) != want {
			t.Errorf("%s: want %d hits, got %+v", scene, want, seen)
		}
	}
}
