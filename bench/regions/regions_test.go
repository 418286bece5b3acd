package regions

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aclements/go-moremath/stats"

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
	each = flag.Duration("each", 4*time.Second, "search time for one size")
)

// scales turn a logged problem into those that the log lacks: m, n and k times these.
var scales = [][3]float64{{0.55, 1, 1}, {1, 1.8, 1}, {1, 0.6, 1}, {1.45, 1.3, 0.7}}

func narrow(j gemm.Job) gemm.Job {
	j.ComputeType = gemm.F32
	return j
}

var logs = map[string][]gemm.Job{
	"cpu": {
		testenv.Job(gemm.F64, "NN", 10000, 8, 200), testenv.Job(gemm.F64, "TN", 200, 8, 10000), testenv.Job(gemm.F32, "TN", 2048, 4, 2048),
		testenv.Job(gemm.F32, "NN", 512, 32, 512), testenv.Job(gemm.F64, "NT", 500, 500, 32), testenv.Job(gemm.F32, "NN", 64, 64, 64),
		testenv.Job(gemm.F32, "NT", 16, 16, 16),
	},
	"cuda": {narrow(testenv.Job(gemm.BF16, "TN", 4096, 8, 4096)), testenv.Job(gemm.F32, "NN", 1024, 32, 1024), testenv.Job(gemm.F32, "TN", 768, 320, 768)},
}

func unlogged(logged []gemm.Job) (jobs []gemm.Job) {
	for _, j := range logged {
		for _, scale := range scales {
			sizes := j.Sizes()
			for d := range sizes {
				sizes[d] = int64(math.Ceil(float64(sizes[d]) * scale[d]))
			}
			near := j
			near.Problem = j.WithSizes(sizes)
			jobs = append(jobs, near)
		}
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
		for _, r := range o.Regions {
			if r.Reason == "" && r.Holds(p) {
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
	opened, err := registry.Open(b.Context(), *name, backend.Options{Work: layout.Work(s.WorkDir), Log: progress.New(io.Discard), Cache: s.Cache, Budget: 2 * time.Second})
	testenv.Must(b, err)
	tuning, err := fileio.ReadJSON[backend.Tuning](layout.Work(s.WorkDir).Tuning())
	testenv.Must(b, err)
	return library{opened, tuning}
}

// speedup checks and times a library on a job, as validate does.
func speedup(b *testing.B, l library, j gemm.Job) (found float64) {
	testenv.Must(b, l.Validate(b.Context(), []backend.Outcome{{Job: j, Status: l.status(j.Problem)}}, func(t backend.Timing) {
		if t.Wrong+t.Invalid != "" {
			b.Fatalf("%s: %s%s", t.Problem, t.Wrong, t.Invalid)
		}
		found = measure.Pairs{Old: t.Reference, New: t.Tuned}.Speedup().Median
	}))
	return found
}

// inTurns times two libraries on each job, one right after the other: a shared host can change the reference's speed for minutes.
func inTurns(b *testing.B, first, second library, jobs []gemm.Job) (ofFirst, ofSecond map[gemm.Problem]float64) {
	const turns = 3
	ofFirst, ofSecond = map[gemm.Problem]float64{}, map[gemm.Problem]float64{}
	for _, j := range jobs {
		var firsts, seconds []float64
		for range turns {
			firsts = append(firsts, speedup(b, first, j))
			seconds = append(seconds, speedup(b, second, j))
		}
		ofFirst[j.Problem], ofSecond[j.Problem] = measure.Median(firsts), measure.Median(seconds)
	}
	return ofFirst, ofSecond
}

// BenchmarkRegions compares, on sizes that a log lacks, its library with one that was tuned on just those sizes.
func BenchmarkRegions(b *testing.B) {
	jobs := unlogged(logs[*name])
	withRegions, exact := tune(b, logs[*name], false), tune(b, jobs, true)
	byRegion, byTuning := inTurns(b, withRegions, exact, jobs)
	fmt.Println("\nagainst", exact.Machine().Reference)
	fmt.Println("\n| problem | by its region | tuned itself | share of the gain |\n" + strings.Repeat("| --- ", 4) + "|")
	row := func(label string, r, t float64) {
		share := "no gain to keep"
		if t > measure.MinGain {
			share = fmt.Sprintf("%.0f%%", 100*(r-1)/(t-1))
		}
		fmt.Printf("| %s | %.2f× | %.2f× | %s |\n", label, r, t, share)
	}
	for _, j := range jobs {
		label := j.String()
		if withRegions.status(j.Problem) != gemm.Tuned {
			label += ", not served"
		}
		row(label, byRegion[j.Problem], byTuning[j.Problem])
	}
	row("geometric mean", stats.GeoMean(slices.Collect(maps.Values(byRegion))), stats.GeoMean(slices.Collect(maps.Values(byTuning))))
}
