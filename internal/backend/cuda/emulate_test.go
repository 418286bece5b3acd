package cuda

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

func openEmulating(t *testing.T) *Backend {
	t.Helper()
	cudatest.Any(t)
	b := open(t)
	if b.EmulateF32 = true; !b.Emulating() {
		t.Skip("this needs a Hopper GPU")
	}
	return b
}

// gateJob is large enough that cuBLAS adds along all of k, which the stand-in does at any size.
func gateJob(t *testing.T, ops string, k int64) gemm.Job {
	if cudatest.Lack(t) == nil {
		return job(gemm.F32, ops, 2048, 2048, k)
	}
	return job(gemm.F32, ops, 32, 16, k)
}

// emulatingDevice has kernels whose results go through an expression in x. It gives a candidate that emulates.
func emulatingDevice(t *testing.T, b *Backend, result string) (device, search.Candidate) {
	t.Helper()
	const file, sound = "activation.cuh", "else return x;"
	s := session(t, b)
	source := s.Generator.Sources.File(file)
	if !bytes.Contains(source, []byte(sound)) {
		t.Fatalf("%s lacks %q", file, sound)
	}
	source = bytes.Replace(source, []byte(sound), []byte("else return "+result+";"), 1)
	s.Generator.Sources = s.Generator.Sources.With(cc.NewTree(map[string][]byte{file: source}))
	builds := newBuilds(t.Context(), s.Generator)
	t.Cleanup(builds.close)
	all, err := b.ReadTestCandidates([]byte("[{candidate: {Family: tf32x3, WgConsumers: 1, WgColumns: 32, WgStages: 3}}]"))
	must(t, err)
	return device{b.GPU, s, builds}, all[0].Candidate
}

func prepareAndCheck(t *testing.T, bench tuner.Bench, c search.Candidate) error {
	k, err := bench.Prepare(t.Context(), c)
	if err != nil {
		return err
	}
	return k.Check(t.Context())
}

func TestTheGateOfEmulation(t *testing.T) {
	b := openEmulating(t)
	for _, tc := range []struct {
		name, ops, result string
		kind              search.FailureKind
		reason            string
	}{
		{"a sound kernel", "TN", "x", "", ""},
		{"one that is within the bound, but worse than cuBLAS", "TN", "x * 1.000002f", native.Inaccurate, "on signed data"},
		{"a bias in large sums", "TN", "x > 50 && x < 500 ? x * 1.000002f : x", native.Inaccurate, "on all-positive data"},
		{"a narrow range", "TN", "x > 1e6f ? x * 1.00001f : x", native.Inaccurate, "on widely scaled data"},
		{"Inf becomes NaN", "NT", "x + 0 * x", search.Wrong, "nan, and should be"},
		{"NaN becomes 0", "TN", "x != x ? 0 : x", search.Wrong, "is 0, and should be"},
		{"-Inf loses its sign", "TN", "x < -1e38f ? -x : x", search.Wrong, "is inf, and should be -inf"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, candidate := emulatingDevice(t, b, tc.result)
			bench, err := d.Open(t.Context(), gateJob(t, tc.ops, 768))
			must(t, err)
			err = prepareAndCheck(t, bench, candidate)
			failure, failed := errors.AsType[*search.Failure](err)
			if tc.kind == "" {
				must(t, err)
			} else if !failed || failure.Kind != tc.kind || !strings.Contains(failure.Reason, tc.reason) {
				t.Errorf("want a kernel that %s (%s), got %v", tc.kind, tc.reason, err)
			}
			// The operands are their own again for the next kernel.
			must(t, bench.Reference().Check(t.Context()))
		})
	}
}

func TestTheErrorsOfEmulationAreTheSameInEveryRun(t *testing.T) {
	b := openEmulating(t)
	var runs [2]gemm.EmulationErrors
	for i := range runs {
		d, candidate := emulatingDevice(t, b, "x")
		bench, err := d.Open(t.Context(), gateJob(t, "TN", 768))
		must(t, err)
		k, err := bench.Prepare(t.Context(), candidate)
		must(t, err)
		runs[i], err = k.(emulatingKernel).EmulationErrors(t.Context())
		must(t, err)
	}
	// Rounding the result to f32 alone costs 2.5e-8, and 768 roundings of a sum cost under 768 times that.
	if e := runs[0]; e != runs[1] || e.Error < 2e-8 || !e.Acceptable() || e.Reference > 2e-5 {
		t.Errorf("two runs gave %v and %v", e, runs[1])
	}
}

func TestAProbeWhereCuBLASIsMoreAccurateMovesTheBorderIn(t *testing.T) {
	// The sums of all-positive data are about k/4, so only the shorter k meets this fault.
	d, candidate := emulatingDevice(t, openEmulating(t), "x > 50 && x < 140 ? x * 1.000002f : x")
	centre := gateJob(t, "TN", 768)
	for k, refused := range map[int64]bool{704: false, 384: true} {
		bench, err := d.OpenInRegion(t.Context(), gateJob(t, "TN", k), centre)
		must(t, err)
		_, err = bench.Prepare(t.Context(), candidate)
		if failure, failed := errors.AsType[*search.Failure](err); !refused {
			must(t, err)
		} else if !failed || failure.Kind != search.Refused || !strings.Contains(failure.Reason, "all-positive") {
			t.Errorf("k = %d: got %v", k, err)
		}
	}
}

func TestOnlyLargeExactF32GainsFromEmulation(t *testing.T) {
	b := openEmulating(t)
	b.EmulateF32 = false
	tf32 := job(gemm.F32, "TN", 768, 2048, 768)
	tf32.MathMode = gemm.MathXF32
	for j, want := range map[gemm.Job]bool{
		job(gemm.F32, "TN", 768, 2048, 768): true, tf32: false, job(gemm.BF16, "TN", 768, 2048, 768): false,
		job(gemm.F32, "TN", 8192, 16, 8192): false, job(gemm.F32, "TN", 4096, 4096, 32): false,
	} {
		if got := b.GainsFromEmulation(j.Problem); got != want {
			t.Errorf("%s: got %v", j.ID(), got)
		}
	}
}
