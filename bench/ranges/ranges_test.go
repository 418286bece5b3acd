package ranges

import (
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	name = flag.String("backend", "cpu", "cpu or cuda")
	each = flag.Duration("each", 8*time.Second, "search time for one size or range")
)

var logged, unlogged = []int64{1, 4, 16, 64}, []int64{2, 7, 24, 50}

// layers are those whose n varies: one that streams its weights from memory, and one that is bound by arithmetic.
var layers = map[string][]gemm.Job{
	"cpu":  {testenv.Job(gemm.F32, "TN", 4096, 1, 4096), testenv.Job(gemm.F32, "NN", 512, 1, 512)},
	"cuda": {testenv.Job(gemm.BF16, "TN", 4096, 1, 4096), testenv.Job(gemm.F32, "NN", 1024, 1, 1024)},
}

func at(layer gemm.Job, sizes []int64) (jobs []gemm.Job) {
	if layer.AType.Size() == 2 {
		layer.ComputeType = gemm.F32
	}
	for _, n := range sizes {
		layer.Problem = layer.Resized("n", n)
		jobs = append(jobs, layer)
	}
	return jobs
}

// library is a back end that is open on a built library, with what tuning found.
type library struct {
	backend.Backend
	tuning backend.Tuning
}

// status tells validate whether the library will hand a problem on, so that the right threads are let run.
func (l library) status(p gemm.Problem) gemm.Status {
	for _, o := range l.tuning.Outcomes {
		if o.Problem == p {
			return o.Status
		}
		for _, r := range o.Below {
			if r.From > 0 && r.Holds(p) && p.N >= r.From {
				return gemm.Tuned
			}
		}
	}
	return gemm.Reference
}

func tune(b *testing.B, jobs []gemm.Job, noRanges bool) library {
	dir := b.TempDir()
	s := pipeline.Settings{
		WorkDir: filepath.Join(dir, "work"), LogPath: filepath.Join(dir, "log.yaml"), Backend: *name, Cache: testenv.Cache(),
		Budget: time.Hour, ProblemBudget: *each, NoRanges: noRanges, Until: "merge",
	}
	testenv.Must(b, fileio.Write(s.LogPath, workload.BenchYAML(jobs, "")))
	testenv.Must(b, pipeline.Execute(b.Context(), s, stages.All(), io.Discard, io.Discard))
	opened, err := registry.Open(b.Context(), *name, backend.Options{Work: layout.Work(s.WorkDir), Log: progress.New(io.Discard), Cache: s.Cache, Budget: 10 * *each})
	testenv.Must(b, err)
	tuning, err := fileio.ReadJSON[backend.Tuning](layout.Work(s.WorkDir).Tuning())
	testenv.Must(b, err)
	return library{opened, tuning}
}

// speedups checks and times a library on jobs, as validate does.
func speedups(b *testing.B, l library, jobs []gemm.Job) map[gemm.Problem]float64 {
	var outcomes []backend.Outcome
	for _, j := range jobs {
		outcomes = append(outcomes, backend.Outcome{Job: j, Status: l.status(j.Problem)})
	}
	found := map[gemm.Problem]float64{}
	testenv.Must(b, l.Validate(b.Context(), outcomes, func(t backend.Timing) {
		if t.Wrong+t.Invalid != "" {
			b.Fatalf("%s: %s%s", t.Problem, t.Wrong, t.Invalid)
		}
		found[t.Problem] = measure.Pairs{Old: t.Reference, New: t.Tuned}.Speedup().Median
	}))
	return found
}

// BenchmarkRanges compares, on sizes that a log lacks, its library with one that was tuned on just those sizes.
func BenchmarkRanges(b *testing.B) {
	for _, layer := range layers[*name] {
		b.Run(layer.Name(), func(b *testing.B) {
			jobs := at(layer, unlogged)
			ranged, exact := tune(b, at(layer, logged), false), tune(b, jobs, true)
			byRange, byTuning := speedups(b, ranged, jobs), speedups(b, exact, jobs)
			fmt.Println("\n| problem | by its range | tuned itself | share of the gain |\n" + strings.Repeat("| --- ", 4) + "|")
			for _, j := range jobs {
				r, t := byRange[j.Problem], byTuning[j.Problem]
				share := "no gain to keep"
				if t > 1.02 {
					share = fmt.Sprintf("%.0f%%", 100*(r-1)/(t-1))
				}
				if ranged.status(j.Problem) != gemm.Tuned {
					share += ", not served"
				}
				fmt.Printf("| %s | %.2f× | %.2f× | %s |\n", j.Problem, r, t, share)
			}
		})
	}
}
