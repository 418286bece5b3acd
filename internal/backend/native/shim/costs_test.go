package shim_test

import (
	"fmt"
	"strings"
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
)

// medians takes lines of two numbers.
func medians(b *testing.B, text string) (first, second float64) {
	var columns [2][]float64
	for line := range strings.Lines(text) {
		_, err := fmt.Sscan(line, &first, &second)
		must(b, err)
		columns[0], columns[1] = append(columns[0], first), append(columns[1], second)
	}
	return measure.Median(columns[0]), measure.Median(columns[1])
}

// BenchmarkDispatch times calls that do no work, through the library and straight to the BLAS.
func BenchmarkDispatch(b *testing.B) {
	compiler := testenv.Compiler(b)
	idle, err := compiler.Object(b.Context(), cc.Unit{Tree: cc.NewTree(map[string][]byte{"idle.c": []byte("int idle(void) { return 1; }")}), File: "idle.c"})
	must(b, err)
	var table shim.Table
	for m := range int64(256) {
		table.Entries = append(table.Entries, shim.Entry{Problem: testenv.Job(gemm.F32, "NT", m+1, 16, 16).Problem, Plan: shim.Plan{Driver: "idle", Params: []int{0}}})
	}
	library, err := shim.Build(b.Context(), compiler, table, []string{idle})
	must(b, err)
	program, blas := compile(b, "costs.c", "-DSIZE=1"), compile(b, "blas.c", "-shared", "-fPIC")
	// In the bundle, three work folders have each entry, and all fit.
	objects, err := shim.BundleObjects(b.Context(), compiler, []shim.Table{table, table, table})
	must(b, err)
	bundle, err := shim.Link(b.Context(), compiler, append(objects, idle))
	must(b, err)
	for _, tc := range []struct{ name, library, k, beta string }{
		{"miss", library, "8", "0"}, {"miss-by-beta", library, "16", "1"}, {"hit", library, "16", "0"},
		{"bundle-miss", bundle, "8", "0"}, {"bundle-hit", bundle, "16", "0"},
	} {
		b.Run(tc.name, func(b *testing.B) {
			direct, through := medians(b, run(b, nil, program, tc.library, blas, tc.k, tc.beta))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(direct, "direct-ns")
			b.ReportMetric(through-direct, "added-ns")
		})
	}
}

// BenchmarkTurns shows whether the library's threads and OpenBLAS's fight: a hit and a miss that take turns should cost
// what they do apart.
func BenchmarkTurns(b *testing.B) {
	for _, size := range []int64{96, 192, 384} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			program := compile(b, "costs.c", fmt.Sprint("-DSIZE=", size))
			library := build(b, shim.Table{}, testenv.Job(gemm.F32, "NT", size, size, size).Problem)
			var plain, tuned string
			for range 7 {
				plain += run(b, nil, program)
				tuned += run(b, []string{"LD_PRELOAD=" + library}, program)
			}
			_, alone := medians(b, plain)
			apart, turns := medians(b, tuned)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(alone, "openblas-us")
			b.ReportMetric(apart, "apart-us")
			b.ReportMetric(turns, "turns-us")
		})
	}
}
