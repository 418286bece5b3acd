package workload

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/gemm"
)

// BenchmarkAgainstSort reads a million lines of 500 problems, taking turns with sort | uniq -c on the same
// file. The target for read/sort is 2 or less.
func BenchmarkAgainstSort(b *testing.B) {
	for _, log := range []struct {
		name string
		line func(i, m int) string
	}{
		{"bench", func(_, m int) string { return logged(m) }},
		{"prefixed", func(i, m int) string { return fmt.Sprintf("[%d.%03d] [rank%d]: %s", i/1000, i%1000, i%8, logged(m)) }},
		{"alpha", func(i, m int) string { return strings.Replace(logged(m), "alpha 1", fmt.Sprintf("alpha 0.%d", i), 1) }},
		{"profile", func(i, m int) string { return profiled(m, 1+i%997) }},
		{"mixed", func(i, m int) string {
			return []string{logged(m), fmt.Sprintf("step %d: loss 0.%d", i, m), fmt.Sprintf("./rocblas-bench -f trsm -r d -m %d -n 64", m)}[i%3]
		}},
	} {
		b.Run(log.name, func(b *testing.B) {
			var text strings.Builder
			text.Grow(256 << 20)
			random := rand.New(rand.NewPCG(1, 2))
			for i := range 1_000_000 {
				text.WriteString(log.line(i, 8+8*random.IntN(500)) + "\n")
			}
			path := logFile(b, text.String())
			text.Reset()
			runtime.GC()
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				if w, err := Read(b.Context(), path, gemm.Filter{}); err != nil || len(w.Problems) != 500 {
					b.Fatalf("%d problems, %v", len(w.Problems), err)
				}
				ours, start = ours+time.Since(start), time.Now()
				if err := exec.Command("sh", "-c", `export LC_ALL=C; sort "$0" | uniq -c`, path).Run(); err != nil {
					b.Fatal(err)
				}
				theirs += time.Since(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()/float64(b.N), "read-s")
			b.ReportMetric(theirs.Seconds()/float64(b.N), "sort-s")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "read/sort")
		})
	}
}
