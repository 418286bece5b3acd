package bench

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/fileio"
	"gemmtune/internal/gemm"
	"gemmtune/internal/layout"
	"gemmtune/internal/measure"
	"gemmtune/internal/report"
	"gemmtune/internal/shim"
	"gemmtune/internal/testenv"
	"gemmtune/internal/workload"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	budget = flag.Duration("budget", 5*time.Minute, "search time of the main run; the long search gets twice as much again")
	keep   = flag.String("keep", "", "keep the work folders here, and go on from them")
)

const openBLAS = "libopenblas.so.0"

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// run takes jobs through the pipeline.
func run(b *testing.B, jobs []gemm.Job, s pipeline.Settings) layout.Work {
	s.LogPath, s.Cache, s.Backend = s.WorkDir+".yaml", testenv.Cache(), "cpu"
	if err := fileio.Write(s.LogPath, workload.BenchYAML(jobs, "")); err != nil {
		b.Fatal(err)
	}
	if err := pipeline.Execute(b.Context(), s, stages.All(), io.Discard, io.Discard); err != nil {
		b.Fatal(err)
	}
	return layout.Work(s.WorkDir)
}

func geomean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// BenchmarkCPU tunes the shapes against OpenBLAS, and then puts the report to the test.
func BenchmarkCPU(b *testing.B) {
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	var jobs []gemm.Job
	for _, g := range groups {
		jobs = append(jobs, g.jobs()...)
	}
	settings := pipeline.Settings{WorkDir: filepath.Join(dir, "all"), Reference: openBLAS, Budget: *budget}
	work := run(b, jobs, settings)
	summary := must(report.ReadSummary(filepath.Join(work.Analysis(), report.SummaryFile)))(b)
	fmt.Printf("%s against %s; %v\n", summary.Device, summary.Reference, summary.Facts)
	rows := map[gemm.Problem]report.Row{}
	for _, row := range summary.Rows {
		rows[row.Problem] = row
	}
	caller := filepath.Join(dir, "caller")
	if out, err := exec.Command("cc", "-O2", "-o", caller, filepath.Join("testdata", "caller.c"), "-ldl").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}

	b.Run("Report", func(b *testing.B) { printReport(b, rows, outside(b, caller, work, jobs)) })
	b.Run("OwnKernels", func(b *testing.B) {
		// A search of its own, with no reference to fall back on.
		large := groups[0].jobs()
		own := run(b, large, pipeline.Settings{WorkDir: filepath.Join(dir, "own"), Reference: "none", Budget: *budget / 4, Until: "tune"})
		printOwn(b, own, large)
	})
	b.Run("Convergence", func(b *testing.B) {
		settings.Budget, settings.Until = 2**budget, "tune"
		printConvergence(b, run(b, jobs, settings))
	})
}

// outside times each job in a separate C program, in several processes.
func outside(b *testing.B, caller string, work layout.Work, jobs []gemm.Job) map[gemm.Problem]measure.Pairs {
	timings := map[gemm.Problem]measure.Pairs{}
	for range 3 {
		for _, j := range jobs {
			args := strings.Fields(fmt.Sprintln(j.AType.Letter(), j.TransA, j.TransB, j.M, j.N, j.K, j.Batch, j.Beta))
			cmd := exec.Command(caller, append([]string{openBLAS, filepath.Join(work.Library(), shim.LibraryFile)}, args...)...)
			cmd.Stderr = os.Stderr
			pairs := timings[j.Problem]
			for line := range strings.Lines(string(must(cmd.Output())(b))) {
				var reference, tuned float64
				must(fmt.Sscan(line, &reference, &tuned))(b)
				pairs.Old, pairs.New = append(pairs.Old, reference), append(pairs.New, tuned)
			}
			timings[j.Problem] = pairs
		}
	}
	return timings
}

func printReport(b *testing.B, rows map[gemm.Problem]report.Row, outside map[gemm.Problem]measure.Pairs) {
	var all, allOutside, times []float64
	var table strings.Builder
	line := func(name string, speedups, apart []float64) {
		fmt.Fprintf(&table, "| %s (%d) | %.2f | %.2f to %.2f | %.2f |\n", name, len(speedups), geomean(speedups), slices.Min(speedups), slices.Max(speedups), geomean(apart))
	}
	agreeing := 0
	for _, g := range groups {
		first := len(all)
		for _, j := range g.jobs() {
			row, pairs := rows[j.Problem], outside[j.Problem]
			all, allOutside = append(all, row.Speedup), append(allOutside, pairs.Speedup().Median)
			times = append(times, measure.Median(pairs.New)*1e6/row.TunedUS)
			if math.Abs(pairs.Speedup().Median/row.Speedup-1) <= 0.1 {
				agreeing++
			}
			fmt.Printf("%-32s %-9s report %.2fx %9.3f us   C program %.2fx %9.3f us\n", j.Problem, row.Status, row.Speedup, row.TunedUS, pairs.Speedup().Median, measure.Median(pairs.New)*1e6)
		}
		line(g.name, all[first:], allOutside[first:])
	}
	line("all", all, allOutside)
	fmt.Printf("\n| group (shapes) | report | range | C program |\n| --- | --- | --- | --- |\n%s\n", table.String())
	fmt.Printf("the C program's speed-up is within 10%% of the report's on %d of %d shapes; its times are %.2f of the report's\n", agreeing, len(all), geomean(times))
	b.ReportMetric(geomean(all), "geomean")
	b.ReportMetric(slices.Min(all), "worst")
	b.ReportMetric(geomean(allOutside), "outside-geomean")
}
