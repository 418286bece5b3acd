package space

import (
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func generate(t *testing.T, name string, jobs ...gemm.Job) (tensile.Config, string) {
	t.Helper()
	var g Generator
	g.GPU.Architecture, g.GPU.CUs, _ = gpu.Named(name)
	c, err := g.Config(jobs[0].Kind, jobs)
	if err != nil {
		t.Fatal(err)
	}
	text, err := c.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return c, string(text)
}

func TestSizesFallIntoClasses(t *testing.T) {
	for want, size := range map[string][3]int64{
		"tiny": {16, 32, 64}, "few-rows": {1, 4096, 256}, "few-columns": {4096, 8, 256}, "small": {512, 512, 512},
		"medium": {1024, 2048, 4096}, "large": {4096, 4096, 4096},
		"small-split-4": {512, 512, 4096}, "small-split-16": {256, 256, 8192}, "tiny-split-64": {32, 32, 1 << 20},
	} {
		c, _ := generate(t, "mi100", testenv.Job(gemm.F32, "NN", size[0], size[1], size[2]))
		splits := slices.ContainsFunc(c.Groups[0].Fork, func(p tensile.Parameter) bool { return p.Name == "GlobalSplitU" && p.Values[0] == "1" })
		if c.Groups[0].Name != want || splits != strings.Contains(want, "split") {
			t.Errorf("%v is %s, want %s", size, c.Groups[0].Name, want)
		}
	}
}

func TestSpacesSuitTheGPUAndTheType(t *testing.T) {
	job := func(in, compute gemm.DType, m int64) gemm.Job {
		j := testenv.Job(in, "TN", m, 4096, 4096)
		j.ComputeType = compute
		return j
	}
	for _, c := range []struct {
		name, gpu  string
		job        gemm.Job
		has, lacks string
	}{
		{"vega20 has no MFMA", "vega20", job(gemm.F32, gemm.F32, 4096), "ThreadTile", "MatrixInstruction"},
		{"arcturus has none for f64", "arcturus", job(gemm.F64, gemm.F64, 4096), "ThreadTile", "MatrixInstruction"},
		{"aldebaran has", "aldebaran", job(gemm.F64, gemm.F64, 4096), "[16, 16, 4, 1,", "[32, 32"},
		{"arcturus has short bf16 instructions", "arcturus", job(gemm.BF16, gemm.F32, 4096), "[32, 32, 4, 1,", "[32, 32, 8, 1,"},
		{"gfx942 has long ones", "gfx942", job(gemm.BF16, gemm.F32, 4096), "[32, 32, 8, 1,", "[32, 32, 4, 1,"},
		{"f32 sums turn HPA on", "arcturus", job(gemm.F16, gemm.F32, 4096), "HighPrecisionAccumulate: true", "ThreadTile"},
		{"f16 sums have no MFMA", "arcturus", job(gemm.F16, gemm.F16, 4096), "HighPrecisionAccumulate: false", "MatrixInstruction"},
		{"an odd m in f16 still gets kernels", "vega20", job(gemm.F16, gemm.F16, 4097), "[Source]", "ElementMultiple"},
		{"WMMA needs wave32", "navi31", job(gemm.F16, gemm.F32, 4096), "WavefrontSize: [32]", "[32, 32, 8"},
		{"a count with logic of its own is named", "mi210", job(gemm.F32, gemm.F32, 4096), "{Architecture: gfx90a, CUCount: 104}", "fallback"},
		{"another count is not", "mi250x", job(gemm.F32, gemm.F32, 4096), "ArchitectureName: gfx90a", "CUCount"},
		{"data is random and checked", "vega10", job(gemm.F32, gemm.F32, 4096), "DataInitTypeAB: 3", "NumElementsToValidate: 0"},
	} {
		if _, text := generate(t, c.gpu, c.job); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s: want %q and no %q in\n%s", c.name, c.has, c.lacks, text)
		}
	}
}

func TestProblemsThatTensileCannotTellApartShareASize(t *testing.T) {
	plain := testenv.Job(gemm.F32, "NT", 64, 64, 64)
	accumulating := plain
	accumulating.Beta, accumulating.BetaClass, accumulating.Calls = 1, gemm.BetaOne, 500
	_, one := generate(t, "vega20", plain)
	if _, both := generate(t, "vega20", accumulating, plain); both != one {
		t.Errorf("beta and calls changed the config:\n%s", both)
	}
}

func TestCandidatesCountsLinkedSettings(t *testing.T) {
	g := tensile.Group{
		Common: []tensile.Parameter{{Name: "DepthU", Values: []string{"8"}}},
		Fork: []tensile.Parameter{
			{Name: "DepthU", Values: []string{"8", "16"}},
			{Name: "Groups", Values: []string{"[{A: 1}, {A: 2}, {A: 3}]", "[{B: 1, C: 1}, {B: 2, C: 2}]"}},
		},
	}
	if got := Candidates(g); got != 12 {
		t.Errorf("got %g candidates, want 2 x 3 x 2", got)
	}
}
