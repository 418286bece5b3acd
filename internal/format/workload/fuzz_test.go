package workload

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// FuzzRead holds that any file is refused as bad input, or gives problems with real sizes and counts.
func FuzzRead(f *testing.F) {
	s := sample{cuda: "R_32F", torch: "float", compute: "32F"}
	s.Kind = gemm.Kind{AType: gemm.F32, BType: gemm.F32, CType: gemm.F32, ComputeType: gemm.F32, TransA: gemm.NoTrans, TransB: gemm.Trans}
	s.M, s.N, s.K, s.Batch = 64, 32, 16, 4
	s.Problem = s.Packed()
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		f.Add(s.fill(templates[name]) + "\n")
	}
	f.Add(lines(logged(64), profiled(8, 3)))
	f.Add(gzipped(lines(logged(64))))

	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(dir, "app.log")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		w, err := Read(t.Context(), path, gemm.Filter{})
		if err != nil && fault.ExitStatus(err) != fault.ExitInput {
			t.Fatalf("%v is not marked as bad input", err)
		}
		for _, job := range w.Problems {
			if min(job.M, job.N, job.K, job.Batch, job.Calls) < 1 {
				t.Fatalf("read %+v", job)
			}
		}
	})
}
