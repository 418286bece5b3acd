package programs

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
)

var (
	gemmtune  = flag.String("gemmtune", "../../bin/gemmtune", "the program to tune with")
	scripts   = flag.String("scripts", "scripts", "the folder of the programs")
	python    = flag.String("python", "python3", "a Python with scikit-learn, PySCF or PyTorch")
	mklPython = flag.String("mkl-python", "", "a Python whose NumPy and PyTorch are on MKL (default: -python for PyTorch)")
	budget    = flag.Duration("budget", time.Minute, "the search time for each program")
	each      = flag.Duration("each", 0, "the most of that for one shape, or 0")
	cache     = flag.String("cache", "", "a folder for compiled kernels, which the programs share")
	tryTime   = flag.Duration("try-time", time.Minute, "the time for each try")
	pairs     = flag.Int("pairs", 10, "how often each side runs under our own clock")
	keep      = flag.String("keep", "", "a folder to keep the work folders in")
)

// printed is what every program ends with.
var printed = regexp.MustCompile(`result (\S+) in (\S+) s`)

const metric = `in (\S+) s`

type program struct {
	name string
	// probe fails where the machine lacks what the command needs.
	probe, command []string
	// agreement is how far the tuned result may be from the plain one, relatively: some roundings of its type.
	agreement float64
	// flags are further ones for auto.
	flags []string
}

func all() []program {
	inPython := func(name, python, needs string, agreement float64, script string, args ...string) program {
		return program{name, []string{python, "-c", needs}, slices.Concat([]string{python, filepath.Join(*scripts, script)}, args), agreement, nil}
	}
	// These have fixed sizes, so they need no regions. The probe spares the seconds that importing PyTorch takes.
	onGPU := func(name string, agreement float64, script string, flags ...string) program {
		const gpu = "import ctypes, importlib.util as u; assert u.find_spec('torch'); ctypes.CDLL('libcuda.so.1')"
		p := inPython(name, *python, gpu, agreement, script)
		p.flags = append([]string{"--no-ranges"}, flags...)
		return p
	}
	const mkl = "import torch; assert torch.backends.mkl.is_available()"
	return []program{
		inPython("sklearn-nmf", *python, "import sklearn", 1e-8, "nmf.py"),
		inPython("sklearn-kmeans", *python, "import sklearn", 1e-6, "kmeans.py"),
		{"r", []string{"Rscript", "--version"}, []string{"Rscript", filepath.Join(*scripts, "regression.R")}, 1e-8, nil},
		{"octave", []string{"octave-cli", "--version"}, []string{"octave-cli", filepath.Join(*scripts, "factorize.m")}, 1e-8, nil},
		inPython("numpy-mkl", *mklPython, "import numpy", 1e-8, "subspace.py"),
		inPython("torch-mkl", cmp.Or(*mklPython, *python), mkl, 1e-5, "torch_models.py", "encoder"),
		inPython("torch-windows", cmp.Or(*mklPython, *python), mkl, 1e-5, "torch_models.py", "windows"),
		inPython("numpy-mixture", *python, "import numpy", 1e-8, "mixture.py"),
		inPython("numpy-beamform", *python, "import numpy", 1e-8, "beamform.py"),
		inPython("pyscf", *python, "import pyscf", 1e-8, "ccsd.py"),
		onGPU("torch-bert", 1e-5, "bert.py", "--emulate-f32"),
		onGPU("torch-gpt2", 2e-2, "gpt2.py"),
	}
}

func output(b *testing.B, command ...string) []byte {
	cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	// Status 3 is a verdict, which the table shows.
	if err != nil && cmd.ProcessState.ExitCode() != 3 {
		b.Fatalf("%s: %v", command, err)
	}
	return text
}

// tried runs a command that prints what try measured.
func tried(b *testing.B, args ...string) report.Program {
	var result struct {
		Program report.Program `json:"program"`
	}
	testenv.Must(b, json.Unmarshal(output(b, append([]string{*gemmtune}, args...)...), &result))
	return result.Program
}

// side is the runs of a program with or without the library.
type side struct{ results, wall []float64 }

// timer gives the time that the program prints.
func (s *side) timer(b *testing.B, command []string) measure.Timer {
	return func(context.Context) (float64, error) {
		start := time.Now()
		text := output(b, command...)
		s.wall = append(s.wall, time.Since(start).Seconds())
		fields := printed.FindSubmatch(text)
		if fields == nil {
			b.Fatalf("%s printed %q", command, text)
		}
		result, err := strconv.ParseFloat(string(fields[1]), 64)
		testenv.Must(b, err)
		s.results = append(s.results, result)
		return strconv.ParseFloat(string(fields[2]), 64)
	}
}

// compare times a program without and with a library, by its own clock and from start to exit. The results must agree.
func (p program) compare(b *testing.B, work string) (own, wall measure.Pairs) {
	var plain, tuned side
	onLibrary := slices.Concat([]string{*gemmtune, "exec", work, "--"}, p.command)
	own, err := measure.Compare(b.Context(), plain.timer(b, p.command), tuned.timer(b, onLibrary),
		func(taken measure.Pairs, _ time.Duration) bool { return taken.Len() >= *pairs })
	testenv.Must(b, err)
	for _, result := range tuned.results {
		if !(math.Abs(result/plain.results[0]-1) <= p.agreement) {
			b.Errorf("the result is %v on the library, and %v without it", result, plain.results[0])
		}
	}
	return own, measure.Pairs{Old: plain.wall, New: tuned.wall}
}

// row takes a program through auto, then times it without try, and gives its line of the table.
func (p program) row(b *testing.B) string {
	work := filepath.Join(b.TempDir(), p.name)
	if *keep != "" {
		work = filepath.Join(*keep, p.name)
	}
	try := tried(b, slices.Concat([]string{
		"auto", work, "--json", "--metric", metric, "--budget", budget.String(), "--try-time", tryTime.String(),
		"--problem-budget", each.String(), "--cache", *cache, fmt.Sprint("--verbose=", testing.Verbose()),
	}, p.flags, []string{"--"}, p.command)...)
	fmt.Println(try.Sentence())
	own, wall := p.compare(b, work)
	run, err := report.ReadSummary(filepath.Join(work, "analysis", report.SummaryFile))
	testenv.Must(b, err)
	speedup := own.MeanSpeedup(measure.Confidence)
	whole := wall.MeanSpeedup(measure.Confidence)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(speedup.Median, "speedup")
	return fmt.Sprintf("| %s | %.40s | %s | %.2f s | %.2f (%.2f to %.2f) | %s | %.2f |", p.name, run.Reference, share(try.GEMMShare),
		measure.Median(own.Old), speedup.Median, speedup.Low, speedup.High, describe(try), whole.Median)
}

func share(part *float64) string {
	if part == nil {
		return "unknown"
	}
	return fmt.Sprintf("%.0f%%", 100**part)
}

func describe(try report.Program) string {
	text := fmt.Sprintf("%s, %.2f", try.Verdict, try.Speedup)
	if try.Pairs >= measure.MinPairs {
		text += fmt.Sprintf(" (%.2f to %.2f)", *try.SpeedupLow, *try.SpeedupHigh)
	}
	if len(try.EntriesOff) > 0 {
		text += fmt.Sprintf(", %d off", len(try.EntriesOff))
	}
	return text
}

// BenchmarkPrograms prints a table of every program that this machine can run. Their results must agree.
func BenchmarkPrograms(b *testing.B) {
	table := fmt.Sprintf("\nOn %d cores:\n\n| program | reference | GEMM share | plain | speed-up by its own clock | try | from start to exit |\n", runtime.NumCPU())
	table += "| --- | --- | --- | --- | --- | --- | --- |\n"
	for _, p := range all() {
		b.Run(p.name, func(b *testing.B) {
			if err := exec.CommandContext(b.Context(), p.probe[0], p.probe[1:]...).Run(); err != nil {
				b.Skipf("%q: %v", p.probe, err)
			}
			row := p.row(b)
			fmt.Println(row)
			table += row + "\n"
		})
	}
	fmt.Println(table)
}

// BenchmarkFalseVerdicts counts the tries that say faster or slower of a library with no entries.
func BenchmarkFalseVerdicts(b *testing.B) {
	const tries = 20
	dir := b.TempDir()
	work, log := filepath.Join(dir, "work"), filepath.Join(dir, "int8.log")
	// No kernel serves this type.
	testenv.Must(b, os.WriteFile(log, []byte("./rocblas-bench -f gemm_ex --a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r -m 8 -n 8 -k 8\n"), 0o666))
	output(b, *gemmtune, work, log, "--backend", "cpu")
	const script = "import numpy as np\nx = np.ones((300, 300))\nfor _ in range(50): x[:, :40] @ x[:40]"
	verdicts := 0
	for range tries {
		try := tried(b, "try", work, "--json", "--try-time", tryTime.String(), "--", *python, "-c", script)
		fmt.Printf("%s after %d pairs\n", describe(try), try.Pairs)
		if try.Verdict != report.Unclear {
			verdicts++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(verdicts), "false-in-20")
}
