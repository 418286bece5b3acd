package shim_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// markers are kernels that write their own number into C. The BLAS writes 0.
const markers = `#include "runtime.h"
#define MARKER(n) int gt_marker##n(const struct gt_plan *p, const struct gt_call *g, const struct gt_services *s) { return *(float *)g->c = n; }
MARKER(1) MARKER(2)`

// cube is an entry of a marker, or with marker 0 one that keeps the reference.
func cube(size int64, marker, threads int) shim.Entry {
	e := shim.Entry{Problem: testenv.Job(gemm.F32, "NN", size, size, size).Problem, BLASThreads: threads}
	if marker > 0 {
		e.Plan = shim.Plan{Driver: fmt.Sprint("gt_marker", marker), Params: []int{0}}
	}
	return e
}

func around(e shim.Entry) []shim.Region {
	return []shim.Region{{Entry: e, Bounds: gemm.DefaultBounds(e.Problem)}}
}

func entries(list ...shim.Entry) []shim.Entry { return list }

func TestABundleChoosesAtRunTime(t *testing.T) {
	compiler := testenv.Compiler(t)
	kernels, err := compiler.Object(t.Context(), cc.Unit{Tree: shim.Sources.With(cc.NewTree(map[string][]byte{"markers.c": []byte(markers)})), File: "markers.c"})
	must(t, err)
	program := compile(t, "choice.c", compile(t, "choice.c", "-DBLAS", "-shared", "-fPIC"))
	thisModel, impossible := cpuid.CPU.Family<<16|cpuid.CPU.Model, []string{"xop", "avx512f"} // No CPU has both.
	type call struct{ arguments, want, warning string }
	for _, tc := range []struct {
		name    string
		x86Only bool
		tables  []shim.Table
		calls   []call
	}{
		{"by the threads of the BLAS", false, []shim.Table{
			{Entries: entries(cube(8, 1, 1), cube(9, 1, 1), cube(100, 1, 1), cube(110, 1, 1), cube(120, 0, 1), cube(700, 1, 1))},
			{Entries: entries(cube(8, 2, 8), cube(9, 0, 8), cube(100, 2, 8), cube(110, 0, 8), cube(120, 2, 8), cube(20, 2, 8)), Regions: around(cube(120, 2, 8))},
		}, []call{
			{"1 0.3.21 8 9 100 110 120 20 130 21", "11110220", ""},
			{"7 0.3.21 8 9 100 110 120 20 130 21", "10202220", ""},
			{"2 0.3.21 100 700 700", "100", "tuned with --threads 1, but the BLAS has 2 threads"},
		}},
		{"by the version of OpenBLAS", false, []shim.Table{
			{Entries: entries(cube(8, 1, 1), cube(9, 1, 1)), OpenBLAS: [3]int{0, 3, 21}},
			{Entries: entries(cube(8, 2, 1)), OpenBLAS: [3]int{0, 3, 30}},
		}, []call{{"1 0.3.21 8 9", "11", ""}, {"1 0.3.30 8", "2", ""}, {"1 0.3.31 8 9", "00", "0.3.31 is loaded"}}},
		{"by the instructions", true, []shim.Table{
			{Entries: entries(cube(8, 1, 1), cube(9, 1, 1)), Regions: around(cube(100, 1, 1)), Features: impossible, CPUModel: thisModel},
			{Entries: entries(cube(8, 2, 1))},
		}, []call{{"1 0.3.21 8 9 101", "200", ""}}},
		{"by the model of the CPU", true, []shim.Table{
			{Entries: entries(cube(8, 1, 1), cube(9, 1, 1)), CPUModel: thisModel + 1},
			{Entries: entries(cube(8, 2, 1)), CPUModel: thisModel},
		}, []call{{"1 0.3.21 8 9", "20", ""}}},
		{"where nothing fits", true, []shim.Table{
			{Entries: entries(cube(8, 1, 1)), Features: impossible, InstructionSet: "sse9"},
		}, []call{{"1 0.3.21", "", ""}, {"1 0.3.21 8 8 9", "000", "need sse9, which this CPU lacks"}}},
		{"without what try turned off", false, []shim.Table{
			shim.Table{Entries: entries(cube(8, 1, 1), cube(9, 1, 1)), Exact: 2, Regions: slices.Concat(around(cube(8, 2, 1)), around(cube(100, 2, 1)))}.
				Without(shim.ParseOff([]string{"nn_9x9x9", "nt_8x8x8", "gemv_nn_100x100x100", "nonsense"})),
		}, []call{{"1 0.3.21 8 9 10 101", "1002", ""}}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.x86Only && runtime.GOARCH != "amd64" {
				t.Skip("it asks x86-64 for its instructions and its model")
			}
			objects, err := shim.BundleObjects(t.Context(), compiler, tc.tables)
			must(t, err)
			library, err := shim.Link(t.Context(), compiler, append(objects, kernels))
			must(t, err)
			for _, c := range tc.calls {
				lines := strings.Split(run(t, []string{"LD_PRELOAD=" + library}, append([]string{program}, strings.Fields(c.arguments)...)...), "\n")
				warnings, got := lines[:len(lines)-1], lines[len(lines)-1]
				if got != c.want || len(warnings) != min(1, len(c.warning)) || !strings.Contains(strings.Join(warnings, ""), c.warning) {
					t.Errorf("%s: got %q with the warnings %q, want %q and %q", c.arguments, got, warnings, c.want, c.warning)
				}
			}
		})
	}
}

func TestABundleRunsTheKernelsOfEarlierReleases(t *testing.T) {
	compiler := testenv.Compiler(t)
	entry := cube(8, 0, 2)
	entry.Plan = shim.Plan{Driver: "gt_released_kernel", Params: []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}}
	objects, err := shim.BundleObjects(t.Context(), compiler, []shim.Table{{Entries: entries(entry)}})
	must(t, err)
	library, err := shim.Link(t.Context(), compiler, append(objects, compile(t, "released_kernel.c", "-c", "-fPIC")))
	must(t, err)
	program := compile(t, "choice.c", compile(t, "choice.c", "-DBLAS", "-shared", "-fPIC"))
	if got := run(t, []string{"LD_PRELOAD=" + library}, program, "2", "0.3.21", "8"); got != "1" {
		t.Errorf("the program said %q, want 1", got)
	}
}
