package gate

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/internal/testenv"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	name    = flag.String("backend", "cpu", "cpu or cuda")
	log     = flag.String("log", "../../examples/demo.log", "the log to tune")
	budget  = flag.Duration("budget", time.Minute, "as on a run")
	threads = flag.Int("threads", 0, "as on a run")
	runs    = flag.Int("runs", 21, "how often the library is timed")
	keep    = flag.String("keep", "", "keep the work folder and each run's summary here, and go on from them")
)

// timed tunes once, and gives the reports of one library that was validated again and again.
func timed(b *testing.B) (all []report.Run) {
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	s := pipeline.Settings{
		WorkDir: filepath.Join(dir, "work"), LogPath: *log, Backend: *name, Budget: *budget, Threads: *threads, NoRanges: true, Redo: "validate",
	}
	for i := range *runs {
		path := filepath.Join(dir, fmt.Sprint(i, ".json"))
		if _, err := os.Stat(path); err != nil {
			testenv.Must(b, pipeline.Execute(b.Context(), s, stages.All(), io.Discard, io.Discard))
			testenv.Must(b, os.Rename(filepath.Join(s.WorkDir, "analysis", report.SummaryFile), path))
		}
		r, err := report.ReadSummary(path)
		testenv.Must(b, err)
		all = append(all, r)
	}
	return all
}

// slowed is a run in which the library took longer over the chosen problems, for nine tenths of its speed.
func slowed(r report.Run, chosen func(int) bool) report.Run {
	r.Rows = slices.Clone(r.Rows)
	for i := range r.Rows {
		if row := &r.Rows[i]; chosen(i) {
			row.TunedUS, row.Speedup, row.SpeedupLow, row.SpeedupHigh = row.TunedUS/0.9, 0.9*row.Speedup, 0.9*row.SpeedupLow, 0.9*row.SpeedupHigh
		}
	}
	return r
}

// BenchmarkGate compares the runs in every ordered pair, at a margin of 0.97.
func BenchmarkGate(b *testing.B) {
	all := timed(b)
	percentFailed := func(chosen func(int) bool) (percent float64) {
		for i, old := range all {
			for _, next := range slices.Delete(slices.Clone(all), i, i+1) {
				if err := compare.Show(old, slowed(next, chosen), compare.Options{Margin: 0.97}, io.Discard); fault.ExitStatus(err) == fault.ExitGate {
					percent += 100 / float64(len(all)*(len(all)-1))
				} else {
					testenv.Must(b, err)
				}
			}
		}
		return percent
	}
	var caught []float64
	for i, row := range all[0].Rows {
		if row.Verified {
			caught = append(caught, percentFailed(func(at int) bool { return at == i }))
			fmt.Printf("%-40s %.2fx, caught in %.0f%%\n", row.Problem, row.Speedup, caught[len(caught)-1])
		}
	}
	mean := 0.0
	for _, percent := range caught {
		mean += percent / float64(len(caught))
	}
	b.ReportMetric(percentFailed(func(int) bool { return false }), "%false-alarms")
	b.ReportMetric(mean, "%caught/one-slower")
	b.ReportMetric(percentFailed(func(int) bool { return true }), "%caught/all-slower")
}
