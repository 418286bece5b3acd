package cuda

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/conformance"
	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

func TestConformance(t *testing.T) {
	jobs := []gemm.Job{job(gemm.F32, "TN", 24, 16, 100), job(gemm.F32, "TN", 2, 16, 64)}
	if cudatest.Any(t) {
		jobs = []gemm.Job{job(gemm.F32, "TN", 192, 16, 784), job(gemm.F32, "TN", 2, 16, 768)}
	}
	conformance.Suite{
		Open: func(t *testing.T, o backend.Options) backend.Backend {
			o.Cache = testenv.Cache()
			b, err := Open(t.Context(), o)
			must(t, err)
			return b
		},
		Jobs: jobs, Budget: 6 * time.Second,
	}.Run(t)
}

func TestAFaultyKernelCostsOnlyItself(t *testing.T) {
	cudatest.Any(t)
	b := open(t)
	s := session(t, b)
	s.Use(plain)
	must(t, s.Calibrate(t.Context()))
	sound := s.Generator.Sources
	const last = "finish.run((Real *)shared_memory());"
	for _, tc := range []struct {
		fault  string
		kind   search.FailureKind
		reason string
	}{
		{"*(volatile int *)8 = 1;", search.Crashed, ""},
		{"for (int i = 0; i < 1 << 25 && *(volatile int *)g.a != 1; i++) {}", search.Hung, "no answer"},
		{"__syncthreads(); if (row + col == 0) ((float *)g.d)[1] *= 1.001f;", search.Wrong, "element (1, 0) of member 0"},
		{"((float *)g.d)[-1] = 0;", search.Wrong, "outside the result"},
		{"((float *)g.a)[g.m * g.k] = 0;", search.Wrong, "changed its inputs"},
	} {
		source := bytes.Replace(sound.File("gemm.cu"), []byte(last), []byte(last+tc.fault), 1)
		s.Generator.Sources = sound.With(cc.NewTree(map[string][]byte{"gemm.cu": source}))
		_, err := s.Generator.Build(t.Context(), s.Generator.Unit(plain.Problem, small))
		must(t, err)
		if s.Grace = time.Minute; tc.kind == search.Hung {
			s.Grace = time.Second
		}
		var failure *search.Failure
		if err := s.Plan(small).Check(t.Context()); !errors.As(err, &failure) || failure.Kind != tc.kind || !strings.Contains(failure.Reason, tc.reason) {
			t.Errorf("%s: want a kernel that %s (%s), got %v", tc.fault, tc.kind, tc.reason, err)
		}
		s.Grace = time.Minute
		must(t, s.Reference().Check(t.Context()))
	}
}

func TestOutOfMemoryCostsOnlyThatProblem(t *testing.T) {
	cudatest.Any(t)
	b := open(t)
	huge := job(gemm.F64, "NN", 200_000, 200_000, 8)
	if reason := estimate(b.GPU, huge.Problem).Refusal; !strings.Contains(reason, "memory") {
		t.Errorf("the estimate says %q", reason)
	}
	s := session(t, b)
	s.Use(huge)
	if err := s.Calibrate(t.Context()); !errors.Is(err, fault.ErrNoMemory) {
		t.Errorf("got %v", err)
	}
	s.Use(plain)
	must(t, s.Reference().Check(t.Context()))
}

func TestTheWorkerRefusesWhatItDoesNotKnow(t *testing.T) {
	cudatest.Any(t)
	s := session(t, open(t))
	swish := plain
	swish.Epilogue = "swish"
	for _, j := range []gemm.Job{job("f4_r", "TN", 16, 16, 16), swish} {
		s.Use(j)
		var failure *search.Failure
		if err := s.Reference().Check(t.Context()); !errors.As(err, &failure) || !strings.Contains(failure.Reason, "has no code") {
			t.Errorf("%s: got %v", j.ID(), err)
		}
	}
	s.Use(plain)
	if _, err := s.Ask(t.Context(), time.Minute, "warm calls=1 kernel=reference"); err == nil {
		t.Error("it obeyed an unknown command")
	}
	must(t, s.Reference().Check(t.Context()))
}
