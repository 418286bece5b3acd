package shim_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// idleLibrary links a table whose plans do nothing.
func idleLibrary(t testing.TB, table shim.Table) string {
	compiler := testenv.Compiler(t)
	idle, err := compiler.Object(t.Context(), cc.Unit{Tree: cc.NewTree(map[string][]byte{"idle.c": []byte("int idle(void) { return 1; }")}), File: "idle.c"})
	must(t, err)
	library, err := shim.Build(t.Context(), compiler, table, []string{idle})
	must(t, err)
	return library
}

func idleRegion(m, n, k int64) shim.Region {
	p := testenv.Job(gemm.F32, "NT", m, n, k).Problem
	return shim.Region{Entry: shim.Entry{Problem: p, Plan: shim.Plan{Driver: "idle", Params: []int{0}}}, Bounds: gemm.DefaultBounds(p)}
}

func TestWhichCallsARegionTakes(t *testing.T) {
	region := idleRegion(40, 10, 20)
	region.LDA, region.NoAlignedLD = 256, true
	excluded := shim.Entry{Problem: testenv.Job(gemm.F32, "NT", 30, 10, 20).Problem}
	library := idleLibrary(t, shim.Table{Entries: []shim.Entry{excluded}, Regions: []shim.Region{region}})
	program := compile(t, "one_call.c", compile(t, "blas.c", "-shared", "-fPIC"))
	for _, tc := range []struct {
		name, call string // order, transposition of B, m, n, k, lda, ldb, ldc, beta
		hit        bool
	}{
		{"the smallest corner", "102 112 20 5 10 20 5 20 0", true},
		{"the largest, padded", "102 112 80 20 40 99 21 81 0", true},
		{"the same product in row-major order", "101 111 20 80 40 21 99 81 0", true},
		{"just outside", "102 112 81 20 40 81 20 81 0", false},
		{"another transposition", "102 111 40 10 20 40 20 40 0", false},
		{"another class of beta", "102 112 40 10 20 40 10 40 1", false},
		{"an illegal lda", "102 112 40 10 20 39 10 40 0", false},
		{"an illegal ldc", "102 112 40 10 20 40 10 39 0", false},
		{"the centre's aligned lda", "102 112 41 10 20 256 10 41 0", true},
		{"another aligned lda", "102 112 41 10 20 512 10 41 0", false},
		{"an excluded problem", "102 112 30 10 20 30 10 30 0", false},
		{"its neighbour", "102 112 31 10 20 31 10 31 0", true},
	} {
		_, counts := counted(t, library, append([]string{program}, strings.Fields(tc.call)...)...)
		if hit := len(counts.Entries) > 0; hit != tc.hit {
			t.Errorf("%s: hit is %t", tc.name, hit)
		}
	}
}

// BenchmarkBesideARegion times misses that share their octaves with a region.
func BenchmarkBesideARegion(b *testing.B) {
	library := idleLibrary(b, shim.Table{Regions: []shim.Region{idleRegion(40, 16, 10)}})
	direct, through := medians(b, run(b, nil, compile(b, "costs.c", "-DSIZE=1"), library, compile(b, "blas.c", "-shared", "-fPIC"), "21", "0"))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(through-direct, "added-ns")
}

// BenchmarkRegions is BenchmarkDispatch with 1,000 regions, many of which overlap around the calls.
func BenchmarkRegions(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	size := func() int64 { return 4<<r.IntN(7) + r.Int64N(4) }
	table := shim.Table{Regions: []shim.Region{idleRegion(20, 16, 16), idleRegion(60, 16, 16)}}
	for len(table.Regions) < 1000 {
		table.Regions = append(table.Regions, idleRegion(size(), size(), size()))
	}
	library := idleLibrary(b, table)
	program, blas := compile(b, "costs.c", "-DSIZE=1"), compile(b, "blas.c", "-shared", "-fPIC")
	for _, tc := range []struct{ name, k, beta string }{{"miss", "5000", "0"}, {"miss-by-beta", "16", "1"}, {"hit", "16", "0"}} {
		b.Run(tc.name, func(b *testing.B) {
			direct, through := medians(b, run(b, nil, program, library, blas, tc.k, tc.beta))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(through-direct, "added-ns")
		})
	}
}
