package shim_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t testing.TB, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func compile(t testing.TB, source string, flags ...string) string {
	path := filepath.Join(t.TempDir(), strings.TrimSuffix(source, ".c"))
	run(t, nil, slices.Concat([]string{"cc", "-O2", "-o", path, filepath.Join("testdata", source), "-ldl", "-pthread"}, flags)...)
	return path
}

// build gives each problem the default plan, on two threads.
func build(t testing.TB, table shim.Table, problems ...gemm.Problem) string {
	return buildForThreads(t, table, 2, problems...)
}

func buildForThreads(t testing.TB, table shim.Table, threads int, problems ...gemm.Problem) string {
	entries, objects := defaultEntries(t, threads, problems)
	table.Entries, table.Exact = append(table.Entries, entries...), len(problems)
	return link(t, table, objects)
}

// buildPlan gives one problem a plan of its own, as tuned beside a BLAS with so many threads.
func buildPlan(t testing.TB, problem gemm.Problem, plan kernel.Plan, blasThreads int) string {
	generator := newGenerator(t)
	code := generator.Generate(problem, plan)
	objects, err := generator.Compiler.Objects(t.Context(), slices.Collect(maps.Values(code.Units)))
	must(t, err)
	return link(t, shim.Table{Entries: []shim.Entry{{Problem: problem, Plan: code.Plan, BLASThreads: blasThreads}}, Exact: 1}, objects)
}

// buildRegions gives the default plan the sizes around each problem.
func buildRegions(t testing.TB, centres ...gemm.Problem) string {
	var table shim.Table
	entries, objects := defaultEntries(t, 2, centres)
	for _, e := range entries {
		table.Regions = append(table.Regions, shim.Region{Entry: e, Bounds: gemm.DefaultBounds(e.Problem).For(e.Routine)})
	}
	return link(t, table, objects)
}

func link(t testing.TB, table shim.Table, objects []string) string {
	path, err := shim.Build(t.Context(), testenv.Compiler(t), table, objects)
	must(t, err)
	return path
}

func newGenerator(t testing.TB) kernel.Generator {
	isa, err := kernel.FindISA("")
	must(t, err)
	return kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
}

func defaultEntries(t testing.TB, threads int, problems []gemm.Problem) (entries []shim.Entry, objects []string) {
	generator, units := newGenerator(t), map[string]cc.Unit{}
	codes := map[gemm.Kind]kernel.Code{}
	for _, p := range problems {
		general := gemm.Kind{Routine: p.Routine, AType: p.AType, TransB: p.TransB}
		if _, made := codes[general]; !made {
			codes[general] = generator.GenerateDefault(general, threads)
			maps.Copy(units, codes[general].Units)
		}
		entries = append(entries, shim.Entry{Problem: p, Plan: codes[general].Plan, BLASThreads: threads})
	}
	objects, err := generator.Compiler.Objects(t.Context(), slices.SortedFunc(maps.Values(units), func(a, b cc.Unit) int { return strings.Compare(a.Key(), b.Key()) }))
	must(t, err)
	return entries, objects
}

// counted runs a command on a library, and gives its output and its hits.
func counted(t *testing.T, library string, command ...string) (string, tally.Tally) {
	path := filepath.Join(t.TempDir(), "tally")
	must(t, tally.Create(path))
	out := run(t, []string{"LD_PRELOAD=" + library, shim.StatsVariable + "=" + path}, command...)
	counts, err := tally.Read(path)
	must(t, err)
	return out, counts
}

// stressProblem is the product of stress.c.
var stressProblem = testenv.Job(gemm.F32, "NT", 96, 80, 72).Problem

func TestAwkwardPrograms(t *testing.T) {
	library := build(t, shim.Table{}, stressProblem)
	program, blas := compile(t, "stress.c", "-fopenmp"), compile(t, "blas.c", "-shared", "-fPIC")
	for _, tc := range []struct {
		name, says string
		hits       int64
	}{
		{"threads", "", 1600}, {"fork", "", 401}, {"openmp", "threads: 3, ", 600}, {"one-core", "threads: 1, ", 200},
		{"unaligned", "", 63}, {"names", "", 10}, {"rules", "", 0},
	} {
		out, counts := counted(t, library, program, tc.name, blas)
		// The thread that keeps the library busy during the forks adds to the hits.
		if hits := counts.Entries[0].Calls; out != tc.says+"wrong: 0\n" || hits < tc.hits || hits > tc.hits && tc.name != "fork" {
			t.Errorf("%s: %d hits, want %d; the program said %q", tc.name, hits, tc.hits, out)
		}
	}

	t.Run("a CPU that lacks the instructions", func(t *testing.T) {
		if runtime.GOARCH != "amd64" {
			t.Skip("only x86-64 has instructions to ask for")
		}
		// No CPU has both.
		out, counts := counted(t, build(t, shim.Table{InstructionSet: "xop", Features: []string{"xop", "avx512f"}}, stressProblem), program, "once", blas)
		if !strings.HasPrefix(out, "libgemmtune: the entries need xop, ") || !strings.Contains(out, "\ncalled: cblas_sgemm,") || len(counts.Entries) != 0 {
			t.Errorf("the program said %q, with %v", out, counts.Entries)
		}
	})
}

// netlibTesters gives their folder.
func netlibTesters(t *testing.T) string {
	found, _ := filepath.Glob("/usr/lib/*/blas/xblat3s")
	netlib, _ := filepath.Glob("/usr/lib/*/blas/libblas.so.3")
	if len(found) == 0 || len(netlib) == 0 {
		t.Skip("libblas-test or libblas3 is not installed")
	}
	return filepath.Dir(found[0])
}

func TestNetlibTesters(t *testing.T) {
	dir := netlibTesters(t)
	// The testers pad each leading dimension by one. Their other sizes are misses.
	var problems []gemm.Problem
	sizes := []int64{1, 3, 9}
	for _, dtype := range []gemm.DType{gemm.F32, gemm.F64} {
		for _, ops := range []string{"NN", "NT", "TN", "TT"} {
			for i := range 27 {
				p := testenv.Job(dtype, ops, sizes[i%3], sizes[i/3%3], sizes[i/9]).Problem
				p.LDA, p.LDB, p.LDC = p.LDA+1, p.LDB+1, p.LDC+1
				for _, p.BetaClass = range []gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther} {
					problems = append(problems, p)
				}
			}
		}
	}
	library := build(t, shim.Table{}, problems...)
	for _, tc := range []struct {
		tester, input string
		passes        []string
	}{
		{"xblat3s", "sblat3.in", []string{"SGEMM PASSED THE TESTS OF ERROR-EXITS", "SGEMM PASSED THE COMPUTATIONAL TESTS"}},
		{"xblat3d", "dblat3.in", []string{"DGEMM PASSED THE TESTS OF ERROR-EXITS", "DGEMM PASSED THE COMPUTATIONAL TESTS"}},
		{"xscblat3", "sin3", []string{"cblas_sgemm PASSED THE TESTS OF ERROR-EXITS", "cblas_sgemm PASSED THE COLUMN-MAJOR", "cblas_sgemm PASSED THE ROW-MAJOR"}},
		{"xdcblat3", "din3", []string{"cblas_dgemm PASSED THE TESTS OF ERROR-EXITS", "cblas_dgemm PASSED THE COLUMN-MAJOR", "cblas_dgemm PASSED THE ROW-MAJOR"}},
	} {
		runTester(t, library, dir, tc.tester, tc.input, len(problems)/2, tc.passes...)
	}
}

// runTester wants the tester to say each of passes, and to hit so many entries.
func runTester(t *testing.T, library, dir, tester, input string, entries int, passes ...string) {
	t.Helper()
	// They exit 0 whatever they find, and some report in a file. The CBLAS ones need netlib's own library, beside them.
	out, counts := counted(t, library, "sh", "-c", `cd "$1" && LD_LIBRARY_PATH="$2" "$2/$3" <"$2/$4" && find . -name '*.out' -exec cat {} +`,
		"sh", t.TempDir(), dir, tester, input)
	words := strings.Join(strings.Fields(out), " ")
	if strings.Contains(out, "*****") || slices.ContainsFunc(passes, func(pass string) bool { return !strings.Contains(words, pass) }) {
		t.Errorf("%s:\n%s", tester, out)
	}
	hit := slices.DeleteFunc(counts.Entries, func(j gemm.Job) bool { return j.Calls == 0 })
	if len(hit) != entries || len(counts.Calls["cpu"].Jobs) == 0 {
		t.Errorf("%s hit %d entries, want %d and some misses", tester, len(hit), entries)
	}
}
