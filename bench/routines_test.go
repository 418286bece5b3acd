package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/pipeline"
)

// routineGroups are skinny and small calls of the routines other than real GEMM.
var routineGroups = []struct {
	name string
	jobs []gemm.Job
}{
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

// BenchmarkRoutines tunes those against OpenBLAS, and gives validate's figures. A shape that nothing wins counts too.
func BenchmarkRoutines(b *testing.B) {
	s := pipeline.Settings{WorkDir: filepath.Join(cmp.Or(*keep, b.TempDir()), "routines"), Budget: *budget / 4, NoRanges: true}
	s.LogPath = s.WorkDir + ".log"
	var log []byte
	for _, g := range routineGroups {
		for _, j := range g.jobs {
			log = fmt.Appendln(log, workload.BenchLine(j))
		}
	}
	testenv.Must(b, fileio.Write(s.LogPath, log))
	execute(b, s)
	rows, speedups := readRows(b, layout.Work(s.WorkDir)), map[string][]float64{}
	for _, g := range routineGroups {
		for _, j := range g.jobs {
			row := rows[j.Problem]
			if !row.Verified {
				b.Fatalf("%s was not timed: %s", j.Problem, row.Reason)
			}
			speedups[g.name] = append(speedups[g.name], row.Speedup)
			fmt.Printf("%-24s %-9s %9.3f us %9.3f us %.2fx  %s\n", j.Problem, row.Status, row.ReferenceUS, row.TunedUS, row.Speedup, row.Solution)
		}
		b.ReportMetric(geomean(speedups[g.name]), g.name)
	}
	b.ReportMetric(geomean(slices.Concat(speedups["syrk"], speedups["complex"])), "syrk+complex")
}
