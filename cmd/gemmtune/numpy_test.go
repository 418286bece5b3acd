package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/measure"
)

// BenchmarkNumpy takes an example through record, tune and exec, and times the whole program in turns with plain runs.
func BenchmarkNumpy(b *testing.B) {
	run := func(command ...string) (output string, seconds float64) {
		cmd, start := exec.CommandContext(b.Context(), command[0], command[1:]...), time.Now()
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			b.Fatalf("%s: %v", command, err)
		}
		return strings.TrimSpace(string(out)), time.Since(start).Seconds()
	}
	const python, app = "/usr/bin/python3", "../../examples/numpy_encoder.py"
	log, work := filepath.Join(b.TempDir(), "app.log"), filepath.Join(b.TempDir(), "work")
	run("gemmtune", "record", "-o", log, "--", python, app)
	report, _ := run("gemmtune", work, log, "--budget", "60s")
	os.Stdout.WriteString(report + "\n")
	run("gemmtune", "exec", "--stats", work, "--", python, app)
	var pairs measure.Pairs
	for range 9 {
		want, plain := run(python, app)
		got, tuned := run("gemmtune", "exec", work, "--", python, app)
		x, _ := strconv.ParseFloat(want, 64)
		if y, err := strconv.ParseFloat(got, 64); err != nil || !(math.Abs(y/x-1) < 1e-5) {
			b.Fatalf("the program printed %s, and %s on the library", want, got)
		}
		pairs.Old, pairs.New = append(pairs.Old, plain), append(pairs.New, tuned)
	}
	speedup := pairs.Speedup()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(measure.Median(pairs.Old), "plain-s")
	b.ReportMetric(measure.Median(pairs.New), "tuned-s")
	b.ReportMetric(speedup.Median, "speedup")
	b.ReportMetric(speedup.Low, "low")
	b.ReportMetric(speedup.High, "high")
}
