package shim_test

import (
	"fmt"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/measure"
	"gemmtune/internal/shim"
	"gemmtune/internal/testenv"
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

// BenchmarkMiss times a call that has no entry beside the same call without the library.
func BenchmarkMiss(b *testing.B) {
	var problems []gemm.Problem
	for m := range int64(256) {
		problems = append(problems, testenv.Job(gemm.F32, "NT", m+1, 16, 16).Problem)
	}
	program, blas := compile(b, "costs.c", "-DSIZE=1"), compile(b, "blas.c", "-shared", "-fPIC")
	direct, through := medians(b, run(b, nil, program, "miss", build(b, shim.Table{}, problems...), blas))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct, "direct-ns")
	b.ReportMetric(through-direct, "added-ns")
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
				plain += run(b, nil, program, "turns")
				tuned += run(b, []string{"LD_PRELOAD=" + library}, program, "turns")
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
