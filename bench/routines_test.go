package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/pipeline"
)

type routineGroup struct {
	name string
	jobs []gemm.Job
}

// routineGroups are skinny and small calls of the routines other than real GEMM.
var routineGroups = []routineGroup{
	{"syrk", []gemm.Job{
		testenv.RoutineJob(gemm.SyrkUpper, gemm.F64, "T", 12, 4000), testenv.RoutineJob(gemm.SyrkUpper, gemm.F64, "T", 40, 20000),
		testenv.RoutineJob(gemm.SyrkLower, gemm.F32, "N", 32, 10000), testenv.RoutineJob(gemm.SyrkLower, gemm.F64, "N", 16, 16),
		testenv.RoutineJob(gemm.SyrkUpper, gemm.F32, "T", 64, 64), testenv.RoutineJob(gemm.SyrkLower, gemm.F64, "N", 300, 16),
	}},
	{"complex", []gemm.Job{
		testenv.Job(gemm.C64, "CN", 12, 12, 4000), testenv.Job(gemm.C64, "NN", 4000, 8, 8), testenv.Job(gemm.C64, "NN", 4, 4096, 4),
		testenv.Job(gemm.C32, "NC", 16, 16, 2000), testenv.Job(gemm.C64, "NN", 8, 8, 8), testenv.Job(gemm.C32, "NN", 32, 32, 32),
	}},
	{"gemv", []gemm.Job{
		testenv.RoutineJob(gemm.Gemv, gemm.F64, "N", 10000, 12), testenv.RoutineJob(gemm.Gemv, gemm.F64, "T", 12, 10000),
		testenv.RoutineJob(gemm.Gemv, gemm.F32, "T", 256, 256), testenv.RoutineJob(gemm.Gemv, gemm.F64, "N", 16, 16),
	}},
}

func batchCall(r gemm.Routine, j gemm.Job, members int64) gemm.Job {
	j.Routine, j.Pointers, j.Batch = r, r == gemm.GemmBatch, members
	j.Problem = j.Packed()
	return j
}

// batchGroup has the products of attention heads, of finite elements, and a few large members.
var batchGroup = routineGroup{"batch", []gemm.Job{
	batchCall(gemm.GemmBatch, testenv.Job(gemm.F32, "TN", 128, 128, 64), 96), batchCall(gemm.GemmBatch, testenv.Job(gemm.F32, "NN", 64, 128, 128), 96),
	batchCall(gemm.GemmBatch, testenv.Job(gemm.F32, "TN", 41, 41, 64), 776), batchCall(gemm.GemmBatchStrided, testenv.Job(gemm.F64, "NN", 8, 8, 8), 4000),
	batchCall(gemm.GemmBatchStrided, testenv.Job(gemm.C64, "CN", 12, 12, 12), 500), batchCall(gemm.GemmBatchStrided, testenv.Job(gemm.F32, "NT", 512, 512, 256), 3),
}}

// BenchmarkRoutines tunes against OpenBLAS.
func BenchmarkRoutines(b *testing.B) {
	speedups := tuneGroups(b, pipeline.Settings{Budget: *budget / 4}, routineGroups...)
	b.ReportMetric(stats.GeoMean(slices.Concat(speedups["syrk"], speedups["complex"])), "syrk+complex")
}

// BenchmarkBatchCalls tunes against MKL's batch routines.
func BenchmarkBatchCalls(b *testing.B) {
	tuneGroups(b, pipeline.Settings{Reference: peerPath(b, mkl), Budget: *budget / 8}, batchGroup)
}

// tuneGroups gives validate's speed-ups, by group. A shape that nothing wins counts too.
func tuneGroups(b *testing.B, s pipeline.Settings, groups ...routineGroup) map[string][]float64 {
	s.WorkDir, s.NoRanges = filepath.Join(cmp.Or(*keep, b.TempDir()), b.Name()), true
	s.LogPath = s.WorkDir + ".log"
	var log []byte
	for _, g := range groups {
		for _, j := range g.jobs {
			log = fmt.Appendln(log, workload.BenchLine(j))
		}
	}
	testenv.Must(b, fileio.Write(s.LogPath, log))
	execute(b, s)
	rows, speedups := readRows(b, layout.Work(s.WorkDir)), map[string][]float64{}
	for _, g := range groups {
		for _, j := range g.jobs {
			row := rows[j.Problem]
			if !row.Verified {
				b.Fatalf("%s was not timed: %s", j.Problem, row.Reason)
			}
			speedups[g.name] = append(speedups[g.name], row.Speedup)
			fmt.Printf("%-24s %-9s %9.3f us %9.3f us %.2fx  %s\n", j.Problem, row.Status, row.ReferenceUS, row.TunedUS, row.Speedup, row.Solution)
		}
		b.ReportMetric(stats.GeoMean(speedups[g.name]), g.name)
	}
	return speedups
}
