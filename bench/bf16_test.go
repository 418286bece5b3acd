package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/pipeline"
)

// bf16Jobs are linear layers, from a large square one to decoding, and the two products of a backward pass.
func bf16Jobs() []gemm.Job {
	jobs := []gemm.Job{
		testenv.Job(gemm.BF16, "TN", 2048, 2048, 2048), testenv.Job(gemm.BF16, "TN", 3072, 512, 768), testenv.Job(gemm.BF16, "TN", 4096, 128, 4096),
		testenv.Job(gemm.BF16, "TN", 4096, 16, 4096), testenv.Job(gemm.BF16, "TN", 4096, 1, 4096), testenv.Job(gemm.BF16, "TN", 128, 128, 64),
		testenv.Job(gemm.BF16, "NN", 768, 512, 3072), testenv.Job(gemm.BF16, "NT", 768, 3072, 512),
	}
	for i := range jobs {
		jobs[i].CType, jobs[i].ComputeType = gemm.F32, gemm.F32
	}
	return jobs
}

// BenchmarkBF16 tunes against MKL's bf16 routine, and then times our best kernels against oneDNN's matmul.
func BenchmarkBF16(b *testing.B) {
	jobs := bf16Jobs()
	work := run(b, jobs, pipeline.Settings{
		WorkDir: filepath.Join(cmp.Or(*keep, b.TempDir()), "bf16"), Reference: peerPath(b, mkl), Budget: *budget / 3, NoRanges: true,
	})
	rows, t, oneDNN := readRows(b, work), readTuned(b, work), buildOneDNN(b)
	var overMKL, overOneDNN []float64
	for _, j := range jobs {
		plan, row := t.chosen(b, j.Problem), rows[j.Problem]
		speedup := timePair(b, j, oneDNN, 3, func(s *worker.Session) (_, _ *worker.Kernel) {
			testenv.Must(b, s.BLAS().Check(b.Context()))
			return s.BLAS(), s.Plan(plan)
		})
		overMKL, overOneDNN = append(overMKL, row.Speedup), append(overOneDNN, speedup)
		fmt.Printf("%-32s %6.0f GFLOP/s  MKL %.2fx  oneDNN %.2fx  %s\n", j.Problem, j.Flops()/row.TunedUS/1e3, row.Speedup, speedup, row.Solution)
	}
	b.ReportMetric(stats.GeoMean(overMKL), "over-mkl")
	b.ReportMetric(stats.GeoMean(overOneDNN), "over-onednn")
}
