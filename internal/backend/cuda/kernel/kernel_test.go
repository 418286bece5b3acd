package kernel

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/configs"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

var (
	h100    = gpu.GPU{Capability: 90, Processors: 132, BlockShared: 227 << 10, Shared: 228 << 10, Hz: 2e9, Bandwidth: 3e12}
	rtx4090 = gpu.GPU{Capability: 89, Processors: 128, BlockShared: 99 << 10, Shared: 100 << 10, Hz: 2.5e9, Bandwidth: 1e12}
	t4      = gpu.GPU{Capability: 75, Processors: 40, BlockShared: 64 << 10, Shared: 64 << 10, Hz: 1.6e9, Bandwidth: 3e11}
)

func builtIn(t *testing.T) search.Space {
	f, err := yamlfile.Parse("space", configs.CUDASpace)
	testenv.Must(t, err)
	given, err := tensile.ParseParameters(f, f.Root)
	testenv.Must(t, err)
	s, err := Parse("space", given)
	testenv.Must(t, err)
	return s
}

func problem(dtype gemm.DType, ops string, m, n, k int64) gemm.Problem {
	p := testenv.Job(dtype, ops, m, n, k).Problem
	if dtype.Size() == 2 {
		p.ComputeType = gemm.F32
	}
	return p
}

func TestSeedsLieInTheBuiltInSpaceAndCanRun(t *testing.T) {
	s, r := builtIn(t), rand.New(rand.NewPCG(1, 1))
	size := func() int64 { return int64(math.Exp(10 * r.Float64())) }
	for i := range 9 {
		g := Guide{[]gpu.GPU{h100, rtx4090, t4}[i%3], problem([]gemm.DType{gemm.F32, gemm.F64, gemm.BF16}[i/3], []string{"NN", "TN", "NT"}[r.IntN(3)], size(), size(), size())}
		seeds := g.Seeds()
		if len(seeds) == 0 {
			t.Fatalf("%s has no seed on capability %d", g.Problem, g.GPU.Capability)
		}
		plan, err := g.Fit(seeds[0])
		testenv.Must(t, err)
		if again, err := g.Fit(s.Candidate(s.Nearest(seeds[0]))); err != nil || again != plan || plan.Check(g.Problem, g.GPU) != nil {
			t.Errorf("%s: %s came back as %s, %v", g.Problem, plan, again, err)
		}
	}
}

func TestPrecisionIsNeverTraded(t *testing.T) {
	inPlace := search.Candidate{"Family": "lt", "LtSplitK": "4", "LtReduction": "inplace"}
	if _, err := (Guide{h100, problem(gemm.F16, "NN", 64, 64, 4096)}).Fit(inPlace); err == nil {
		t.Error("partial sums may be added in f16")
	}
	_, err := Guide{h100, problem(gemm.F32, "NN", 64, 64, 4096)}.Fit(inPlace)
	testenv.Must(t, err)
	if seeds := (Guide{h100, problem(gemm.C32, "NN", 64, 64, 64)}).Seeds(); len(seeds) > 0 {
		t.Errorf("a complex problem got our own kernel: %v", seeds[0])
	}
}

func TestPaddingIsOfferedOnlyWhereItAligns(t *testing.T) {
	for p, want := range map[gemm.Problem]bool{
		problem(gemm.F16, "NN", 369, 512, 6400): true, problem(gemm.F16, "NN", 368, 512, 6400): false, problem(gemm.F16, "NN", 50257, 512, 6400): false,
	} {
		if got := slices.ContainsFunc(Guide{h100, p}.Seeds(), func(c search.Candidate) bool { return c["Pad"] == "true" }); got != want {
			t.Errorf("%s: padded seeds: %v", p, got)
		}
	}
}

func TestDeviceSeedsStartWithHeuristicsAndSplitDeepShapes(t *testing.T) {
	for number, want := range map[int][2]int{20: {128, 128}, 36: {8, 128}, 312: {64, 16}, 630: {768, 80}} {
		if got := ltTiles()[number-1]; got != want {
			t.Errorf("tile %d is %v", number, got)
		}
	}
	g := Guide{h100, problem(gemm.F16, "TN", 64, 64, 65536)}
	seeds := g.DeviceSeeds([]Algorithm{{ID: 7, Tile: 23, SplitK: 1}}, []Algorithm{{ID: 66, Tile: 15, SplitK: 1}}, false)
	if len(seeds) != 3 || seeds[0]["LtAlgorithm"] != "7" || seeds[1]["LtSplitK"] == "1" {
		t.Errorf("%v", seeds)
	}
}

var small = Plan{Family: FMA, Kernel: Tiling{TileM: 2, TileN: 2, GroupM: 8, GroupN: 4, GroupK: 1, Steps: 2, Stages: 2, SplitK: 1, Overlap: NoOverlap}}

// unserved are problems with an input, a result and an epilogue that no family takes.
func unserved() []gemm.Problem {
	plain := problem(gemm.F32, "NN", 64, 64, 64)
	input, result, epilogue := plain, plain, plain
	input.AType, input.BType = gemm.BF8, gemm.BF8
	result.CType = gemm.BF8
	epilogue.Epilogue = "softmax"
	return []gemm.Problem{input, result, epilogue}
}

func TestUnservedTypesAndEpiloguesAreRefused(t *testing.T) {
	s := builtIn(t)
	for _, p := range append(unserved(), problem("f4_r", "NN", 64, 64, 64)) {
		g := Guide{h100, p}
		if Refuse(p) == "" || small.Check(p, h100) == nil || len(g.Seeds()) > 0 {
			t.Errorf("%s is served", p.ID())
		}
		for _, f := range families {
			if plan, err := g.Fit(s.Candidate(s.Nearest(search.Candidate{"Family": string(f.name())}))); err == nil {
				t.Errorf("%s got the plan %s", p.ID(), plan)
			}
		}
	}
}

func TestAPlanOfAnUnknownFamilyIsRefused(t *testing.T) {
	plan := small
	plan.Family = "later"
	if plan.Check(problem(gemm.F32, "NN", 64, 64, 64), h100) == nil || plan.Generated() || !strings.HasPrefix(plan.String(), "later") {
		t.Errorf("%s passed", plan)
	}
}

func TestTheBuiltInSpaceListsEveryFamilyAndParameter(t *testing.T) {
	s := builtIn(t)
	if len(s[0].Values) != len(families)-1 { // --emulate-f32 adds the last.
		t.Errorf("it has only the families %v", s[0].Values)
	}
	for _, axis := range s {
		if !bytes.Contains(configs.CUDASpace, []byte("- "+axis.Name+":")) {
			t.Errorf("it lacks %s", axis.Name)
		}
	}
}

// NVRTC needs no GPU. GEMMTUNE_TEST_NVRTC names it where the loader would not find it.
func TestNVRTCBuildsForEachGeneration(t *testing.T) {
	library := gpu.Library{Path: cmp.Or(os.Getenv("GEMMTUNE_TEST_NVRTC"), "libnvrtc.so.13"), Version: 13000}
	// The stand-in has the same version, so its kernels would have the same names in a shared cache.
	compiler := testenv.Compiler(t)
	compiler.Dir = filepath.Join(compiler.Dir, "nvrtc-"+fileio.Key(library.Path))
	for _, g := range []gpu.GPU{h100, rtx4090, t4} {
		generator, err := NewGenerator(t.Context(), compiler, library, g)
		testenv.Must(t, err)
		if _, err := generator.Build(t.Context(), generator.Pad()); err != nil && os.Getenv("GEMMTUNE_TEST_NVRTC") == "" {
			t.Skipf("this needs NVRTC: %v", err)
		}
		gelu, pointers := problem(gemm.F32, "NT", 33, 8, 512), problem(gemm.BF16, "TN", 64, 4, 148)
		gelu.Epilogue, pointers.Pointers = "gelu_bias", true
		for _, p := range []gemm.Problem{gelu, pointers, problem(gemm.BF16, "TN", 64, 4, 147)} {
			guide := Guide{g, p}
			plan, err := guide.Fit(guide.Seeds()[0])
			testenv.Must(t, err)
			if _, err := generator.Build(t.Context(), generator.Unit(p, plan)); err != nil {
				t.Errorf("%s, %s, capability %d: %v", p, plan, g.Capability, err)
			}
		}
		for _, p := range hopperProblems() {
			buildHopperSeed(t, generator, Guide{GPU: g, Problem: p})
		}
		for _, p := range unserved() {
			if _, err := generator.Build(t.Context(), generator.Unit(p, small)); err == nil || !strings.Contains(err.Error(), "no code for this") {
				t.Errorf("%s: got %v, want a refusal", p.ID(), err)
			}
		}
	}
}

// hopperProblems have, between them, every role and every way to write D.
func hopperProblems() []gemm.Problem {
	float8 := problem(gemm.F8, "TN", 4096, 16, 4096)
	float8.CType, float8.ComputeType, float8.Scales = gemm.BF16, gemm.F32, "ab"
	return []gemm.Problem{
		problem(gemm.BF16, "NN", 768, 8192, 50257), problem(gemm.F16, "TN", 50257, 8192, 768), problem(gemm.F32, "NT", 2048, 768, 768), float8,
	}
}

func buildHopperSeed(t *testing.T, generator Generator, guide Guide) {
	for _, f := range []warpgroups{{WGMMA}, {TF32x3}} {
		if !f.offers(guide.Problem, guide.GPU) {
			continue
		}
		plan, err := guide.Fit(f.seeds(guide)[0])
		testenv.Must(t, err)
		if _, err := generator.Build(t.Context(), generator.Unit(guide.Problem, plan)); err != nil {
			t.Errorf("%s, %s: %v", guide.Problem, plan, err)
		}
	}
}
