package gate

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/gate"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	log     = flag.String("log", "../../examples/demo.log", "the log to tune")
	budget  = flag.Duration("budget", time.Minute, "as on a run")
	threads = flag.Int("threads", 0, "as on a run")
	length  = flag.Duration("for", 10*time.Minute, "how long the gate is run again and again")
	keep    = flag.String("keep", "", "keep the two work folders here, and go on from them")
)

const margin = 0.97

// side runs the pipeline in a folder, unless that has been done.
func side(b *testing.B, dir, redo string) gate.Side {
	r, err := compare.Load(dir)
	if err != nil || redo != "" {
		s := pipeline.Settings{WorkDir: dir, LogPath: *log, Backend: "cpu", Budget: *budget, Threads: *threads, NoRanges: true, Redo: redo}
		testenv.Must(b, pipeline.Execute(b.Context(), s, stages.All(), io.Discard, io.Discard))
		r, err = compare.Load(dir)
	}
	testenv.Must(b, err)
	return gate.Side{Report: r, Work: layout.Work(dir)}
}

// libraries tunes once, and builds the winners twice: as they are, and so that one entry can be slowed.
func libraries(b *testing.B) (old, next gate.Side) {
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	compiler, err := filepath.Abs("../../internal/testenv/testdata/faulty/cc.sh")
	testenv.Must(b, err)
	old = side(b, filepath.Join(dir, "old"), "")
	nextDir, redo := filepath.Join(dir, "new"), ""
	if _, err := os.Stat(nextDir); err != nil {
		testenv.Must(b, os.CopyFS(nextDir, os.DirFS(old.Work.Path())))
		redo = "merge"
	}
	b.Setenv("CC", shell.Join("sh", compiler))
	return old, side(b, nextDir, redo)
}

// slowable gives the problems that both libraries have an entry for, in random order. It leaves out calls so short that
// reading the clock would slow them by well over a tenth.
func slowable(old, next report.Run) (problems []gemm.Problem) {
	const shortestCallUS = 3
	for _, r := range next.Rows {
		tunedBefore := slices.ContainsFunc(old.Rows, func(o report.Row) bool { return o.Problem == r.Problem && o.Status == gemm.Tuned })
		if tunedBefore && r.Status == gemm.Tuned && r.TunedUS/float64(r.Batch) >= shortestCallUS {
			problems = append(problems, r.Problem)
		}
	}
	rand.Shuffle(len(problems), func(i, j int) { problems[i], problems[j] = problems[j], problems[i] })
	return problems
}

// BenchmarkGate slows each tuned problem in turn. A false alarm is a run of the gate that finds any other one slower.
func BenchmarkGate(b *testing.B) {
	old, next := libraries(b)
	run, err := pipeline.Reopen(b.Context(), next.Work.Path(), io.Discard)
	testenv.Must(b, err)
	defer run.Backend.Close()
	timing := gate.Timing{Old: old, New: next, Margin: margin, Log: progress.New(io.Discard), Open: func() (backend.Backend, error) { return run.Backend, nil }}
	tuned := slowable(old.Report, next.Report)
	var losses []float64
	var caught, falseAlarms float64
	start := time.Now()
	for time.Since(start) < *length {
		slowed := tuned[len(losses)%len(tuned)]
		b.Setenv("FAULT", fmt.Sprint("slow ", slowed.M, slowed.N, slowed.K))
		changes, err := timing.Changes(b.Context())
		testenv.Must(b, err)
		change := changes[slowed]
		if change.Median == 0 {
			b.Fatalf("%s was not timed", slowed)
		}
		losses = append(losses, change.Median)
		if change.High < margin {
			caught++
		}
		delete(changes, slowed)
		var others []string
		for p, other := range changes {
			if other.High < margin {
				others = append(others, fmt.Sprintf("%s %.3f", p, other.Median))
			}
		}
		falseAlarms += float64(min(1, len(others)))
		fmt.Printf("%-32s %.3f (%.3f to %.3f); false alarms: %q\n", slowed, change.Median, change.Low, change.High, others)
	}
	runs := float64(len(losses))
	b.ReportMetric(runs, "runs")
	b.ReportMetric(time.Since(start).Seconds()/runs, "s/run")
	b.ReportMetric(measure.Median(losses), "slowed-speed")
	b.ReportMetric(100*caught/runs, "%caught")
	b.ReportMetric(100*falseAlarms/runs, "%false-alarms")
}
