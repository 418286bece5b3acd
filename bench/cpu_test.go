package bench

import (
	"cmp"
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

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	budget     = flag.Duration("budget", 4*time.Minute, "search time of the main run; the long search adds one and a half times that")
	peerPrefix = flag.String("peers", "", "a prefix whose lib/ has OpenBLAS, MKL, BLIS and oneDNN")
	noRanges   = flag.Bool("no-ranges", false, "spend none of the main run's budget on regions")
	only       = flag.String("only", "", "time Peers only on the groups that this regular expression matches")
	keep       = flag.String("keep", "", "keep the work folders here, and go on from them")
)

const openBLAS, mkl = "libopenblas.so.0", "libmkl_rt.so"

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
	s.LogPath = s.WorkDir + ".yaml"
	if err := fileio.Write(s.LogPath, workload.BenchYAML(jobs, "")); err != nil {
		b.Fatal(err)
	}
	execute(b, s)
	return layout.Work(s.WorkDir)
}

// execute tunes the settings' log, against the system's OpenBLAS unless they name another reference.
func execute(b *testing.B, s pipeline.Settings) {
	s.Cache, s.Backend, s.Reference = testenv.Cache(), "cpu", cmp.Or(s.Reference, openBLAS)
	testenv.Must(b, pipeline.Execute(b.Context(), s, stages.All(), io.Discard, io.Discard))
}

// compile builds a source of testdata.
func compile(b *testing.B, output, source string, flags ...string) string {
	if out, err := exec.Command("cc", append([]string{"-O2", "-o", output, filepath.Join("testdata", source)}, flags...)...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return output
}

func readRows(b *testing.B, work layout.Work) map[gemm.Problem]report.Row {
	summary := must(report.ReadSummary(filepath.Join(work.Analysis(), report.SummaryFile)))(b)
	fmt.Printf("%s against %s; %v\n", summary.Device, summary.Reference, summary.Facts)
	rows := map[gemm.Problem]report.Row{}
	for _, row := range summary.Rows {
		rows[row.Problem] = row
	}
	return rows
}

// BenchmarkCPU tunes the shapes against OpenBLAS, and then puts the report to the test.
// With -keep, its parts can run one at a time, and a search that is stopped goes on.
func BenchmarkCPU(b *testing.B) {
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	var jobs []gemm.Job
	for _, g := range groups {
		jobs = append(jobs, g.jobs()...)
	}
	large := groups[0].jobs()
	until := func(b *testing.B, stage string) layout.Work {
		return run(b, jobs, pipeline.Settings{WorkDir: filepath.Join(dir, "all"), Budget: *budget, NoRanges: *noRanges, Until: stage})
	}
	b.Run("Report", func(b *testing.B) {
		work := until(b, "analyze")
		printReport(b, readRows(b, work), outside(b, compile(b, filepath.Join(dir, "caller"), "caller.c", "-ldl"), work, jobs))
	})
	b.Run("OwnKernels", func(b *testing.B) { printOwn(b, readTuned(b, until(b, "tune")), large) })
	b.Run("Peers", func(b *testing.B) {
		peers := findPeers(b)
		printPeers(b, readTuned(b, until(b, "tune")), peers)
	})
	b.Run("OneThread", func(b *testing.B) {
		printShares(b, readRows(b, run(b, large, pipeline.Settings{WorkDir: filepath.Join(dir, "one"), Threads: 1, Budget: *budget / 4})))
	})
	b.Run("Convergence", func(b *testing.B) {
		// The long search goes on from a copy of the main one.
		long := filepath.Join(dir, "long")
		if _, err := os.Stat(long); err != nil {
			must(0, os.CopyFS(long, os.DirFS(until(b, "tune").Path())))(b)
		}
		printConvergence(b, readTuned(b, run(b, jobs, pipeline.Settings{WorkDir: long, Budget: *budget * 3 / 2, Until: "tune"})), jobs)
	})
}

// printShares gives how much of the peak each side reaches.
func printShares(b *testing.B, rows map[gemm.Problem]report.Row) {
	var before, after []float64
	for p, row := range rows {
		atPeak := p.Flops() / row.PeakGFlops / 1e3
		before, after = append(before, 100*atPeak/row.ReferenceUS), append(after, 100*atPeak/row.TunedUS)
	}
	b.ReportMetric(stats.GeoMean(before), "openblas-peak-%")
	b.ReportMetric(stats.GeoMean(after), "tuned-peak-%")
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
		fmt.Fprintf(&table, "| %s (%d) | %.2f | %.2f to %.2f | %.2f |\n", name, len(speedups), stats.GeoMean(speedups), slices.Min(speedups), slices.Max(speedups), stats.GeoMean(apart))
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
	fmt.Printf("the C program's speed-up is within 10%% of the report's on %d of %d shapes; its times are %.2f of the report's\n", agreeing, len(all), stats.GeoMean(times))
	b.ReportMetric(stats.GeoMean(all), "geomean")
	b.ReportMetric(slices.Min(all), "worst")
	b.ReportMetric(stats.GeoMean(allOutside), "outside-geomean")
}
