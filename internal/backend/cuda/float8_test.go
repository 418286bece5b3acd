package cuda

import (
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

func float8Job(a, b, result gemm.DType, o gemm.Options) gemm.Job {
	j := job(a, "TN", 32, 16, 256)
	j.BType, j.CType, j.ComputeType, j.Options = b, result, gemm.F32, o
	return j
}

func TestTheCheckKnowsFloat8(t *testing.T) {
	hardware := cudatest.Any(t)
	b := open(t)
	s := session(t, b)
	withBias := float8Job(gemm.F8, gemm.F8, gemm.BF16, gemm.Options{Scales: "ab", RowScales: true})
	withBias.Epilogue = gemm.EpilogueBias
	if reason := b.Refuse(withBias.Problem); reason != "" && hardware {
		t.Skip(reason)
	}
	for _, j := range []gemm.Job{
		float8Job(gemm.F8, gemm.F8, gemm.F32, gemm.Options{}),
		float8Job(gemm.F8, gemm.BF8, gemm.F16, gemm.Options{Scales: "ab"}),
		float8Job(gemm.BF8, gemm.F8, gemm.BF16, gemm.Options{Scales: "ab", FastAccumulation: true}),
		withBias,
	} {
		s.Use(j)
		if err := s.Reference().Check(t.Context()); err != nil || b.Refuse(j.Problem) != "" {
			t.Errorf("%s: %v %s", j.ID(), err, b.Refuse(j.Problem))
		}
		if hardware {
			continue
		}
		if err := s.Plan(ltTile(20)).Check(t.Context()); !failedAs(err, search.Wrong) {
			t.Errorf("%s: the stand-in's wrong algorithm gave %v", j.ID(), err)
		}
	}
}

// The check's bound for a long k is too wide to see this, so every algorithm has to keep to it by itself.
func TestNoAlgorithmAccumulatesFastUnasked(t *testing.T) {
	cudatest.NeedGPU(t)
	b := open(t)
	s, j := session(t, b), job(gemm.F8, "TN", 256, 128, 16384)
	j.CType, j.ComputeType, j.Scales = gemm.F32, gemm.F32, "ab"
	if reason := b.Refuse(j.Problem); reason != "" {
		t.Skip(reason)
	}
	s.Use(j)
	reference, err := s.Reference().ErrorNorm(t.Context())
	must(t, err)
	heuristics, others, err := s.Survey(t.Context(), surveyTime)
	must(t, err)
	var ran int
	var worst float64
	for _, a := range append(heuristics, others...) {
		// cuBLASLt refuses some of what it lists.
		if norm, err := s.Plan(kernel.Plan{Family: kernel.Lt, Lt: a}).ErrorNorm(t.Context()); err == nil {
			ran, worst = ran+1, max(worst, norm)
		}
	}
	j.FastAccumulation = true
	s.Use(j)
	fast, err := s.Reference().ErrorNorm(t.Context())
	must(t, err)
	t.Logf("cuBLAS's error is %.3g, and %.3g with fast accumulation; the worst of %d algorithms has %.3g", reference, fast, ran, worst)
	if ran == 0 || worst > 2*reference || fast < 4*reference {
		t.Error("want no algorithm over twice cuBLAS's error, and fast accumulation far over it")
	}
}

func TestUnservedFloat8IsRefused(t *testing.T) {
	b := &Backend{}
	b.GPU.Capability = 90
	scaled := gemm.Options{Scales: "ab"}
	withBias := float8Job(gemm.F8, gemm.F8, gemm.F32, scaled)
	withBias.Epilogue = gemm.EpilogueBias
	for want, j := range map[string]gemm.Job{
		"only to f16, bf16 or f32":  float8Job(gemm.F8, gemm.F8, gemm.F8, scaled),
		"e5m2 by e5m2":              float8Job(gemm.BF8, gemm.BF8, gemm.F16, scaled),
		"A and B together":          float8Job(gemm.F8, gemm.F8, gemm.F16, gemm.Options{Scales: "abd"}),
		"bias_type=f32_r":           float8Job(gemm.F8, gemm.F8, gemm.F16, gemm.Options{Scales: "ab", BiasType: gemm.F32}),
		"scales=ab":                 float8Job(gemm.F16, gemm.F16, gemm.F16, scaled),
		"no batch":                  pointerBatch(float8Job(gemm.F8, gemm.F8, gemm.F16, scaled), 2),
		"only with a 16-bit result": withBias,
	} {
		if got := b.Refuse(j.Problem); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", j.ID(), got, want)
		}
	}
}
