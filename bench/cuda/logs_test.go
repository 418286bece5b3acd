package cuda

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
)

var (
	logs    = flag.String("logs", "", "the logs to tune, with blanks between them")
	emulate = flag.Bool("emulate-f32", false, "tune those logs with that flag")
	details = flag.Bool("details", false, "also time the library against cuBLASLt's best heuristic, back to back, and on the host")
)

// BenchmarkLogs tunes each log.
func BenchmarkLogs(b *testing.B) {
	cudatest.NeedGPU(b)
	for _, path := range strings.Fields(*logs) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			log, err := os.ReadFile(path)
			testenv.Must(b, err)
			tuning{name: filepath.Base(path), emulate: *emulate}.run(b, log)
		})
	}
}

// libraryResults are the report's figures, which are timed with another kernel between the calls.
func libraryResults(b *testing.B, device *cuda.Backend) (results []result) {
	summary, err := report.ReadSummary(filepath.Join(device.Work.Analysis(), report.SummaryFile))
	testenv.Must(b, err)
	for _, r := range searches(b, device.Work) {
		printFailures(r)
	}
	s, err := device.Session(b.Context())
	testenv.Must(b, err)
	defer s.Close()
	for _, row := range summary.Rows {
		if !row.Verified {
			b.Errorf("%s is %s and not verified: %s", row.Problem, row.Status, row.Reason)
			continue
		}
		r := newResult(device, row)
		if *details {
			s.Use(row.Job)
			reference, tuned := s.Reference(), s.Library(row.Status != gemm.Tuned)
			r.overHeuristics = gain(b, bestHeuristic(b, s).Hot(time.Millisecond), tuned.Hot(time.Millisecond))
			r.backToBack, r.host = gain(b, reference.BackToBack, tuned.BackToBack), gain(b, reference.Host, tuned.Host)
		}
		r.print()
		results = append(results, r)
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
