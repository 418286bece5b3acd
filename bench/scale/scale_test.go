package scale

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

var (
	counts = flag.String("problems", "500,5000", "the numbers of problems, up to 8,000")
	keep   = flag.String("keep", "", "keep the work folders here")
)

// child is the argument that makes this program run one step, so that each has a process to account for.
const child = "step"

// cost is what one step took. Own and Peak leave out the compiler and the workers.
type cost struct {
	Own    time.Duration
	PeakKB int64
}

func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != child {
		os.Exit(m.Run())
	}
	if err := step(os.Args[2], os.Args[3], os.Args[4]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// step gives each problem the shortest search and the shortest timing that there are.
func step(dir, until, count string) error {
	n, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	s := pipeline.Settings{
		WorkDir: filepath.Join(dir, "work"), LogPath: filepath.Join(dir, "app.log"), Until: until, Backend: "cpu", Threads: 1, NoRanges: true,
		Budget: time.Duration(n) * 600 * time.Millisecond, ProblemBudget: 50 * time.Millisecond,
	}
	if err := pipeline.Execute(context.Background(), s, stages.All(), io.Discard, io.Discard); err != nil {
		return err
	}
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(cost{time.Duration(used.Utime.Nano() + used.Stime.Nano()), used.Maxrss})
}

// logOf has distinct small problems.
func logOf(n int) (text []byte) {
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(8000)[:n] {
		text = fmt.Appendf(text, "./rocblas-bench -f gemm -r f32_r -m %d -n %d -k %d\n", 4+i%20, 4+i/20%20, 4+i/400)
	}
	return text
}

// BenchmarkScale takes a log through every stage, and then runs once more with nothing to do.
func BenchmarkScale(b *testing.B) {
	for count := range strings.SplitSeq(*counts, ",") {
		n, err := strconv.Atoi(count)
		testenv.Must(b, err)
		dir := filepath.Join(*keep, count)
		if *keep == "" {
			dir = b.TempDir()
		}
		testenv.Must(b, os.MkdirAll(dir, 0o777))
		testenv.Must(b, os.WriteFile(filepath.Join(dir, "app.log"), logOf(n), 0o666))
		for _, until := range []string{"provision", "tune", "merge", "validate", "analyze", ""} {
			cmd, start := exec.CommandContext(b.Context(), os.Args[0], child, dir, until, count), time.Now()
			cmd.Stderr = os.Stderr
			answer, err := cmd.Output()
			testenv.Must(b, err)
			var c cost
			testenv.Must(b, json.Unmarshal(answer, &c))
			fmt.Printf("%5d problems, %-10s %7.2f s in all, %6.2f s of our own, %4d MB\n", n, cmp.Or(until, "rerun"), time.Since(start).Seconds(), c.Own.Seconds(), c.PeakKB>>10)
			if until == "provision" {
				testenv.Must(b, testenv.NarrowSpaces(filepath.Join(dir, "work")))
			}
		}
		r, err := report.ReadSummary(filepath.Join(dir, "work", "analysis", report.SummaryFile))
		testenv.Must(b, err)
		statuses := map[gemm.Status]int{}
		for _, row := range r.Rows {
			statuses[row.Status]++
		}
		if fmt.Println(statuses); statuses[gemm.Tuned]+statuses[gemm.Reference] != n {
			b.Error("not every problem was searched and timed")
		}
	}
}
