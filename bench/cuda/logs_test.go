package cuda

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

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/tuner"
)

var (
	program = flag.String("gemmtune", "../../bin/gemmtune", "the program")
	logs    = flag.String("logs", "", "the logs to tune, with blanks between them")
	each    = flag.Duration("each", 5*time.Second, "search time for one shape")
	keep    = flag.String("keep", "", "keep the work folders here, and go on from them")
)

func folder(b *testing.B) string {
	if *keep != "" {
		return *keep
	}
	return b.TempDir()
}

// command runs a program with its progress in view, and gives its output.
func command(b *testing.B, name string, args ...string) string {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	testenv.Must(b, err)
	return string(output)
}

func tune(b *testing.B, work, log string) {
	command(b, *program, work, log, "--backend", "cuda", "--budget", "10h", "--problem-budget", each.String(), "--no-ranges")
}

// BenchmarkLogs tunes each log, and then times the built library against more than the report does.
func BenchmarkLogs(b *testing.B) {
	cudatest.NeedGPU(b)
	for _, log := range strings.Fields(*logs) {
		b.Run(filepath.Base(log), func(b *testing.B) {
			work := layout.Work(filepath.Join(folder(b), filepath.Base(log)+".work"))
			tune(b, string(work), log)
			printTable(b, measureAll(b, work))
			fmt.Printf("longest search of a shape: %s\n", longestSearch(b, work).Round(10*time.Millisecond))
		})
	}
}

// result is one shape's. Gains are the other side's time over the library's.
type result struct {
	report.Row
	overHeuristics, backToBack, host float64
	// roofline is in microseconds.
	roofline float64
}

func measureAll(b *testing.B, work layout.Work) (results []result) {
	summary, err := report.ReadSummary(filepath.Join(work.Analysis(), report.SummaryFile))
	testenv.Must(b, err)
	fmt.Printf("%s against %s; %v\n", summary.Device, summary.Reference, summary.Facts)
	device, err := cuda.Open(b.Context(), backend.Options{Work: work, Log: progress.New(io.Discard)})
	testenv.Must(b, err)
	s, err := device.Session(b.Context())
	testenv.Must(b, err)
	defer s.Close()
	for _, row := range summary.Rows {
		if !row.Verified {
			b.Fatalf("%s is %s and not verified: %s", row.Problem, row.Status, row.Reason)
		}
		s.Use(row.Job)
		reference, tuned := s.Reference(), s.Library(row.Status != gemm.Tuned)
		results = append(results, result{
			Row: row, roofline: 1e6 * device.GPU.Roofline(row.Problem),
			overHeuristics: gain(b, bestHeuristic(b, s).Hot(time.Millisecond), tuned.Hot(time.Millisecond)),
			backToBack:     gain(b, reference.BackToBack, tuned.BackToBack), host: gain(b, reference.Host, tuned.Host),
		})
	}
	return results
}

func gain(b *testing.B, old, challenger measure.Timer) float64 {
	pairs, err := measure.Compare(b.Context(), old, challenger, measure.Precise(0.01, 100*time.Millisecond))
	testenv.Must(b, err)
	return pairs.Speedup().Median
}

// bestHeuristic is the fastest of the default and of all that cuBLASLt proposes.
func bestHeuristic(b *testing.B, s *worker.Session) *worker.Kernel {
	heuristics, _, err := s.Survey(b.Context(), 0)
	testenv.Must(b, err)
	best := s.Reference()
	for _, a := range heuristics {
		next := s.Plan(kernel.Plan{Family: kernel.Lt, Lt: a})
		pairs, err := measure.Compare(b.Context(), best.Hot(500*time.Microsecond), next.Hot(500*time.Microsecond), measure.UntilRanked(50*time.Millisecond))
		if testenv.Must(b, err); pairs.Speedup().Median > 1 {
			best = next
		}
	}
	return best
}

func longestSearch(b *testing.B, work layout.Work) (longest time.Duration) {
	paths, err := layout.Files(work.Results())
	testenv.Must(b, err)
	for _, path := range paths {
		r, err := fileio.ReadJSON[tuner.Result](path)
		testenv.Must(b, err)
		longest = max(longest, r.Spent)
	}
	return longest
}

func geomean(results []result, of func(result) float64) float64 {
	sum := 0.0
	for _, r := range results {
		sum += math.Log(of(r))
	}
	return math.Exp(sum / float64(len(results)))
}

// group names a shape's line of the table.
func group(r result) string {
	switch {
	case r.AType != gemm.BF16:
		return string(r.AType)
	case r.N <= 16:
		return "bf16_r, n to 16"
	case r.N <= 256:
		return "bf16_r, n to 256"
	}
	return "bf16_r, n over 256"
}

func printTable(b *testing.B, all []result) {
	groups := map[string][]result{}
	var names []string
	for _, r := range all {
		fmt.Printf("%-32s %8.2f us %8.2f us %.3fx heuristics %.3fx back to back %.3fx host %.2fx  %s%s\n",
			r.Problem, r.ReferenceUS, r.TunedUS, r.Speedup, r.overHeuristics, r.backToBack, r.host, r.Solution, r.Reason)
		groups[group(r)], names = append(groups[group(r)], r), append(names, group(r))
	}
	slices.Sort(names)
	groups["all"] = all
	fmt.Println("\n| shapes | speed-up | range | by summed time | over best heuristic | back to back | host's time | share of roofline |\n" + strings.Repeat("| --- ", 8) + "|")
	for _, name := range append(slices.Compact(names), "all") {
		rows := groups[name]
		var before, after float64
		low, high, dearest := math.Inf(1), 0.0, 0.0
		for _, r := range rows {
			before, after, low, high, dearest = before+r.ReferenceUS, after+r.TunedUS, min(low, r.Speedup), max(high, r.Speedup), max(dearest, 1/r.host)
		}
		fmt.Printf("| %s (%d) | %.3f | %.2f to %.2f | %.3f | %.3f | %.3f | %.2f, at most %.2f | %.2f to %.2f |\n", name, len(rows),
			geomean(rows, func(r result) float64 { return r.Speedup }), low, high, before/after,
			geomean(rows, func(r result) float64 { return r.overHeuristics }), geomean(rows, func(r result) float64 { return r.backToBack }),
			geomean(rows, func(r result) float64 { return 1 / r.host }), dearest,
			geomean(rows, func(r result) float64 { return r.roofline / r.ReferenceUS }), geomean(rows, func(r result) float64 { return r.roofline / r.TunedUS }))
	}
	b.ReportMetric(geomean(all, func(r result) float64 { return r.Speedup }), "geomean")
}
