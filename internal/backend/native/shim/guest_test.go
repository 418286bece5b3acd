package shim_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// guestProblem is the product of guest.c.
var guestProblem = testenv.Job(gemm.F32, "NT", 256, 160, 144).Problem

// vendors are a BLAS of each way of threading, by name. The real OpenBLAS is absent where the machine lacks it.
func vendors(t *testing.T) map[string]string {
	vendor := func(flags ...string) string { return compile(t, "vendor.c", append(flags, "-shared", "-fPIC")...) }
	all := map[string]string{
		"plain": vendor(), "openmp": vendor("-fopenmp"),
		"mkl": vendor("-fopenmp", "-DLIMIT=MKL_Get_Max_Threads"), "blis": vendor("-DLIMIT=bli_thread_get_num_threads"),
	}
	if found, _ := filepath.Glob("/usr/lib/*/openblas-pthread/libopenblas.so.0"); len(found) > 0 {
		all["openblas"] = found[0]
	}
	return all
}

// scene is a run of guest.c on each of some vendors.
type scene struct {
	name, vendors, variable, says string
	// missed says that the calls must go to the BLAS.
	missed bool
}

const everyPool = "plain mkl openblas"

// concurrentScenes also run under the sanitizers.
var concurrentScenes = []scene{
	{name: "modes", vendors: everyPool},
	{name: "callers", vendors: everyPool},
	{name: "fork-during-hits", vendors: everyPool},
}

var otherScenes = []scene{
	{name: "threads", vendors: "openblas mkl openmp", says: "helped: 1, new threads: 0, "},
	{name: "threads", vendors: "plain blis", says: "helped: 1, new threads: 1, "},
	{name: "limits", vendors: "openblas mkl blis", says: "0 1 0 1 "},
	{name: "alone", vendors: "plain openmp", variable: "BLIS_NUM_THREADS=1", says: "helped: 0, "},
	{name: "alone", vendors: everyPool, variable: "GEMMTUNE_NUM_THREADS=1", says: "helped: 0, "},
	{name: "alone", vendors: "openblas", variable: "OPENBLAS_NUM_THREADS=1", says: "helped: 0, "},
	{name: "borrowed-modes", vendors: "openblas mkl", says: "changed: 0, "},
	{name: "exit-during-hits", vendors: everyPool},
	{name: "fork-during-walks", vendors: everyPool},
	{name: "openmp-after-fork", vendors: "mkl openmp"},
	{name: "small-stack", vendors: everyPool},
	{name: "coroutine", vendors: "plain"},
	{name: "coroutine", vendors: "openblas", missed: true},
	{name: "many-cores", vendors: "plain", says: "helped: 1, "},
	{name: "once", vendors: "plain", variable: shim.OffVariable + "=nn_1x1x1," + shim.OffName(guestProblem), missed: true},
	{name: "once", vendors: "plain", variable: shim.OffVariable + "=" + shim.OffName(guestProblem) + "0"},
}

// play runs scenes. launcher goes before each command.
func play(t *testing.T, library, program string, scenes []scene, launcher ...string) {
	all := vendors(t)
	for _, s := range scenes {
		for vendor := range strings.FieldsSeq(s.vendors) {
			t.Run(strings.TrimSpace(s.name+" "+vendor+" "+s.variable), func(t *testing.T) {
				if all[vendor] == "" {
					t.Skip("OpenBLAS is not installed")
				}
				command := slices.Concat(launcher, []string{"env", "OMP_NUM_THREADS=2", cmp.Or(s.variable, "UNUSED="), "LD_PRELOAD=" + library, program, s.name, all[vendor]})
				out, counts := counted(t, "", command...)
				hit, missed := counts.Entries[0].Calls > 0, len(counts.Calls["cpu"].Jobs) > 0
				if out != s.says+"wrong: 0\n" || missed != s.missed || hit == s.missed {
					t.Errorf("the program said %q, want %q; hit %t, missed %t", out, s.says, hit, missed)
				}
			})
		}
	}
}

func needCores(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("this needs two cores")
	}
}

func TestGoodGuest(t *testing.T) {
	needCores(t)
	scenes := slices.Concat(concurrentScenes, otherScenes)
	if runtime.GOARCH == "amd64" { // Few Arm cores can trap.
		scenes = append(scenes, scene{name: "traps", vendors: "plain", missed: true})
	}
	play(t, build(t, shim.Table{}, guestProblem), compile(t, "guest.c", "-lm", "-rdynamic"), scenes)
}

func TestUnderSanitizers(t *testing.T) {
	needCores(t)
	testenv.Need(t, "gcc", "setarch")
	for _, sanitizer := range []string{"address", "thread"} {
		t.Run(sanitizer, func(t *testing.T) {
			flag := "-fsanitize=" + sanitizer
			t.Setenv("CC", "gcc "+flag)
			t.Setenv("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0")
			t.Setenv("TSAN_OPTIONS", "die_after_fork=0:atexit_sleep_ms=0")
			library := build(t, shim.Table{}, guestProblem, stressProblem)
			// ThreadSanitizer needs fixed addresses on kernels that randomize widely.
			fixed := []string{"setarch", "-R"}
			if exec.CommandContext(t.Context(), "setarch", "-R", "true").Run() != nil {
				fixed = nil
			}
			play(t, library, compile(t, "guest.c", "-lm", flag), concurrentScenes, fixed...)
			stress, blas := compile(t, "stress.c", flag), compile(t, "blas.c", "-shared", "-fPIC")
			for _, name := range []string{"threads", "names", "rules"} {
				if out := run(t, nil, slices.Concat(fixed, []string{"env", "LD_PRELOAD=" + library, stress, name, blas})...); out != "wrong: 0\n" {
					t.Errorf("%s: %s", name, out)
				}
			}
		})
	}
}

func TestBakedKernelOnASmallStack(t *testing.T) {
	// The kernel copies all 30 KiB of A.
	problem := testenv.Job(gemm.F32, "TN", 96, 4, 80).Problem
	library := buildPlan(t, problem, kernel.Plan{Form: kernel.Baked, VectorBits: 128, ThreadTile: [2]int{2, 4}, Threads: 1}, 0)
	out, counts := counted(t, library, compile(t, "stress.c"), "small-stack", compile(t, "blas.c", "-shared", "-fPIC"))
	if out != "wrong: 0\n" || counts.Entries[0].Calls != 1 {
		t.Errorf("the program said %q, with %v", out, counts.Entries)
	}
}

func TestStepsAsideForABLASWithFarMoreThreads(t *testing.T) {
	program := compile(t, "guest.c", "-lm")
	library := buildForThreads(t, shim.Table{}, 1, guestProblem)
	for threads, wantHits := range map[string]int64{"1": 1, "2": 1, "16": 0} {
		blas := compile(t, "vendor.c", "-shared", "-fPIC", "-DLIMIT=MKL_Get_Max_Threads", "-DTHREADS="+threads)
		if out, counts := counted(t, library, program, "once", blas); out != "wrong: 0\n" || counts.Entries[0].Calls != wantHits {
			t.Errorf("beside %s threads the program said %q, with %v", threads, out, counts.Entries)
		}
	}
}

func TestBesideAnotherWrapper(t *testing.T) {
	needCores(t)
	program, wrapper, all := compile(t, "guest.c", "-lm"), compile(t, "wrapper.c", "-shared", "-fPIC"), vendors(t)
	serving, missing := build(t, shim.Table{}, guestProblem), build(t, shim.Table{}, stressProblem)
	for _, tc := range []struct{ name, preload, scene, says string }{
		{"before a miss", wrapper + " " + missing, "once", "wrapped, "},
		{"after a miss", missing + " " + wrapper, "once", "wrapped, "},
		{"before a hit", wrapper + " " + serving, "once", "wrapped, "},
		{"after a hit, which still finds the BLAS's limit", serving + " " + wrapper, "limits", "0 1 0 1 "},
	} {
		if out := run(t, []string{"LD_PRELOAD=" + tc.preload, "WRAPPED=" + all["mkl"]}, program, tc.scene, all["mkl"]); out != tc.says+"wrong: 0\n" {
			t.Errorf("%s: the program said %q", tc.name, out)
		}
	}
}

func TestIntegerWidthsUnderPlainNames(t *testing.T) {
	library := build(t, shim.Table{}, guestProblem)
	var plugins []string
	var blas string
	for _, width := range [][2]string{{"int", "libblas.so"}, {"long", "libblas64.so"}} {
		built := compile(t, "plugins.c", "-shared", "-fPIC", "-DBLAS", "-DINT="+width[0])
		blas = filepath.Join(filepath.Dir(built), width[1])
		must(t, os.Rename(built, blas))
		plugins = append(plugins, compile(t, "plugins.c", "-shared", "-fPIC", "-DINT="+width[0], blas))
	}
	preload := []string{"LD_PRELOAD=" + library}
	want := strings.Repeat("32 bits got k=7, 64 bits got k=4294967440, ", 2)
	if out := run(t, preload, append([]string{compile(t, "plugins.c")}, plugins...)...); out != want {
		t.Errorf("each plug-in must reach its own BLAS: %q", out)
	}
	if out := run(t, preload, compile(t, "fallback.c"), blas); out != "64 bits got k=7, " {
		t.Errorf("gemmtune_gemm must pass whole integers: %q", out)
	}
	named := filepath.Join(t.TempDir(), shim.LibraryFile)
	must(t, os.Symlink(library, named))
	linked := compile(t, "fallback.c", "-Wl,--no-as-needed", blas, named, "-Wl,-rpath,"+filepath.Dir(named))
	if out := run(t, nil, linked, blas); out != "64 bits got k=7, " {
		t.Errorf("gemmtune_gemm must find a BLAS that is linked ahead of it: %q", out)
	}
}
