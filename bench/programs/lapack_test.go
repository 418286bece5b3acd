package programs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gemmtune/internal/tuning/measure"
)

var (
	lapack       = flag.String("lapack", "/usr/lib/x86_64-linux-gnu/lapack/liblapack.so.3", "netlib's LAPACK, which calls the BLAS by its public names")
	lapackBudget = flag.Duration("lapack-budget", 3*time.Minute, "the search time for LAPACK")
)

// BenchmarkLAPACK tunes two routines at one order, and times them at that order and two others.
func BenchmarkLAPACK(b *testing.B) {
	if _, err := os.Stat(*lapack); err != nil {
		b.Skip(err)
	}
	dir := cmp.Or(*keep, b.TempDir())
	driver, log, work := filepath.Join(dir, "lapack-driver"), filepath.Join(dir, "lapack.log"), filepath.Join(dir, "lapack")
	output(b, "cc", "-O2", "-o", driver, filepath.Join(*scripts, "lapack.c"), *lapack, "-Wl,-rpath,"+filepath.Dir(*lapack), "-lm")
	if _, err := os.Stat(work); err != nil {
		output(b, *gemmtune, "record", "-o", log, "--", driver, "1000", "dgetrf", "dsyevd")
		output(b, *gemmtune, "run", work, log, "--budget", lapackBudget.String())
	}
	for _, routine := range []string{"dgetrf", "dsyevd"} {
		for _, order := range []string{"1000", "1001", "1400"} {
			own, _ := program{command: []string{driver, order, routine}, agreement: 1e-10}.compare(b, work)
			speedup := own.MeanSpeedup(measure.Confidence)
			fmt.Printf("| %s | %s | %.2f (%.2f to %.2f) |\n", routine, order, speedup.Median, speedup.Low, speedup.High)
		}
	}
	b.ReportMetric(0, "ns/op")
}
