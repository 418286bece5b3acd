package rocm_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/testdata/world"
)

const (
	rocBLASOverrides   = "work/library/tensile_library/library/rocblas_overrides.csv"
	hipBLASLtOverrides = "work/library/tensile_library/library/hipblaslt_overrides.txt"
)

// release is a version of ROCm, as its benchmark programs print it.
type release struct {
	rocBLAS   string
	hipBLASLt int
}

var (
	rocm62 = release{"4.2.0.54f305c1", 800}
	rocm64 = release{"4.4.0.80e5394d", 1201}
	rocm72 = release{"5.2.0.5b515cf1", 100200}
	newest = release{"5.8.0.3d8f334b", 100500}
)

func (m *machine) upgrade(r release) {
	m.Version, m.HipBLASLt, m.HipBLASLtGit = r.rocBLAS, r.hipBLASLt, fmt.Sprintf("%x-dirty", r.hipBLASLt)
}

// addSelectPrograms installs what --method select runs, and a user's program.
func (m *machine) addSelectPrograms(r release) *machine {
	m.upgrade(r)
	for _, name := range []string{"rocm/bin/rocblas-gemm-tune", "rocm/bin/hipblaslt-bench", "bin/app"} {
		m.install(name)
	}
	return m
}

func newSelectHost(t *testing.T, r release) *machine {
	t.Parallel()
	return newHost(t, "gfx942", 304).addSelectPrograms(r)
}

// rocBLASCall is a line of sgemm NN with n and k of 64, where more does not give another function or n.
func rocBLASCall(m int, more string) string {
	for _, usual := range []string{"-n 64", "-f gemm"} {
		if !strings.Contains(more, usual[:3]) {
			more = usual + " " + more
		}
	}
	return fmt.Sprintf("./rocblas-bench %s -r f32_r --transposeA N --transposeB N -m %d -k 64\n", more, m)
}

func hipBLASLtCall(m int, more string) string {
	return fmt.Sprintf("hipblaslt-bench -m %d -n 64 -k 64 --transA T --transB N --precision bf16_r %s --compute_type f32_r\n", m, more)
}

func (m *machine) logCalls(calls ...string) { m.write("app.log", strings.Join(calls, "")) }

func selecting(flags ...string) []string {
	return append([]string{"run", "work", "app.log", "--method", "select"}, flags...)
}

func (m *machine) runSelect(status int, flags ...string) output {
	m.Helper()
	return m.gemmtune(status, selecting(flags...)...)
}

// wantSearches compares the m of each search in the last command, as in "[8 4] [2]".
func (m *machine) wantSearches(want string) {
	m.Helper()
	var got []string
	for _, call := range slices.Concat(m.calls("gemm-tune "), m.calls("hipblaslt-search ")) {
		got = append(got, call[:strings.Index(call, "]")+1])
	}
	if strings.Join(got, " ") != want {
		m.Errorf("the searches were %q, want %q", got, want)
	}
}

func (m *machine) wantSpeedup(size int, want float64) {
	m.Helper()
	if p := m.want(size, "tuned", ""); math.Abs(p.Speedup-want) > 0.001 || !p.Verified {
		m.Errorf("m = %d is %+v, want a verified %.2fx", size, p, want)
	}
}

func TestSelectTunesBothLibrariesInEachRelease(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		release
		float8 string
	}{"6.4": {rocm64, "f8_r"}, "7.2": {rocm72, "f8_fnuz_r"}} {
		t.Run(name, func(t *testing.T) {
			m := newSelectHost(t, c.release)
			m.Winner = map[int]int{101: 0}
			m.logCalls(rocBLASCall(101, "--beta 0.5"), rocBLASCall(102, "-f gemm_strided_batched --batch_count 3"),
				hipBLASLtCall(201, "--a_type f8_r --b_type bf8_r --scaleA 1 --scaleB 1 --bias_vector --activation_type gelu"))
			m.runSelect(0).has(`Faster than rocBLAS \S+ and hipBLASLt`, `ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH=\S+ HIPBLASLT_TUNING_OVERRIDE_FILE=`).
				lacks(`USE_HIPBLASLT|warning`)
			m.wantSearches("[102 101] [201]")
			output{t, m.calls("hipblaslt-search ")[0]}.has(`--a_type `+c.float8+` --b_type b`+c.float8, `--scaleA 1 --scaleB 1`,
				`--activation_type gelu --bias_vector`, `--workspace 79691776`)
			for _, size := range []int{101, 102, 201} {
				m.wantSpeedup(size, 1.25)
				if !slices.Contains(m.calls("rotating "), fmt.Sprint(size)) {
					t.Errorf("m = %d was timed without rotating buffers", size)
				}
			}
			m.file(rocBLASOverrides).has(`\nN,N,101,64,1,64,1,2,101,64,101,0,0,0,f32_r,f32_r,f32_r,1\n`)
			if m.exists("work/rocblas") || m.exists("work/tensile") {
				t.Error("there is a checkout")
			}
			m.gemmtune(0, "run", "work", "app.log", "--threshold", "work").has(`tune: up to date`, `Compared with`)
		})
	}
}

func TestSelectKeepsOnlyWhatItConfirms(t *testing.T) {
	t.Parallel()
	for library, call := range map[string]func(int, string) string{"rocBLAS": rocBLASCall, "hipBLASLt": hipBLASLtCall} {
		t.Run(library, func(t *testing.T) {
			m := newSelectHost(t, rocm72)
			m.Speedup = map[int]float64{101: 1.005, 102: 0.9}
			m.Faults = map[int]world.Fault{103: world.Wrong, 104: world.NotANumber, 105: world.Crashes, 106: world.DefaultIsBest, 107: world.SlowShipped}
			var calls []string
			for size := 101; size <= 107; size++ {
				calls = append(calls, call(size, ""))
			}
			m.logCalls(calls...)
			m.runSelect(0)
			m.want(101, "reference", `is no faster than `+library+`'s default \(1.00x\)`)
			m.want(102, "reference", `is slower than `+library+`'s default \(0.90x\)`)
			m.want(106, "reference", `no faster|no solution .* faster`)
			m.want(107, "reference", `withdrawn`)
			if library == "rocBLAS" {
				m.want(103, "reference", `failed its trial: wrong result`)
				m.want(104, "reference", `failed its trial: wrong result.*nan`)
				m.want(105, "reference", `failed its trial: it runs untuned, but not`)
				if m.exists(rocBLASOverrides) {
					t.Errorf("a file without winners:\n%s", m.read(rocBLASOverrides))
				}
				return
			}
			for size := 103; size <= 105; size++ {
				m.wantSpeedup(size, 1.1) // hipblaslt-bench also names the runner-up.
			}
			m.file(hipBLASLtOverrides).lacks(`,200,gfx942`)
		})
	}
}

func TestProblemsThatAFileCannotTellApartShareAWinnerOrHaveNone(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.MoreCUs = []int{304}
	m.Faults = map[int]world.Fault{101: world.SlowWithExtras, 201: world.SlowWithExtras}
	const extended = "-f gemm_ex --a_type f32_r --b_type f32_r --c_type f32_r --d_type f32_r --compute_type f32_r --ldd 128"
	m.logCalls(rocBLASCall(101, ""), rocBLASCall(101, extended), hipBLASLtCall(201, ""), hipBLASLtCall(201, "--bias_vector"))
	m.runSelect(0, "--devices", "0,1").has(`rocBLAS's override file cannot tell apart`, `hipBLASLt's override file cannot tell apart`)
	m.want(101, "reference", `solution -211 is slower`)
	m.file("work/analysis/summary.json").has(`cannot tell it from the same size with the leading dimensions 101 64 101 128`)
	m.wantSpeedup(201, 1.1)
	if rows := strings.Count(m.read(hipBLASLtOverrides), ",gfx942,304\n"); rows != 1 {
		t.Errorf("the two problems have %d rows, want 1", rows)
	}
	output{t, m.read(world.Calls)}.has(`gemm-tune \[101 101\] on GPU 1`, `hipblaslt-search \[201\] on GPU 0`)
}

func TestIndexZeroOfHipBLASLtIsKeptWhereTheLibraryTakesIt(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.Winner = map[int]int{201: 0}
	m.logCalls(hipBLASLtCall(201, ""))
	m.runSelect(0)
	m.wantSpeedup(201, 1.1)
	m.upgrade(newest)
	m.runSelect(0).has(`tune: running, since .*reference`)
	m.wantSpeedup(201, 1.25)
	m.file(hipBLASLtOverrides).has(`\AGit Version: 18894-dirty\n`, `,Cijk_MT0,0,gfx942,304\n`)
}

func TestSelectFollowsRocBLASToHipBLASLtAndGEMV(t *testing.T) {
	t.Parallel()
	m := newHost(t, "gfx90a", 104).addSelectPrograms(rocm72)
	m.PassesOn = true
	m.logCalls(rocBLASCall(101, ""), rocBLASCall(102, "-n 1"))
	m.runSelect(0)
	m.wantSearches("[101]")
	m.wantSpeedup(101, 1.25)
	m.want(102, "skipped", `gemv`)
	m.file("work/benchmarks/tuned/app.1").has(`rocblas-Gflops`)
	if !m.exists(hipBLASLtOverrides) || m.exists(rocBLASOverrides) {
		t.Error("want an override file for hipBLASLt alone")
	}
}

func TestSelectGoesOnWhereItStopped(t *testing.T) {
	m := newSelectHost(t, rocm64)
	m.logCalls(rocBLASCall(104, ""), rocBLASCall(103, ""), rocBLASCall(102, ""), hipBLASLtCall(101, ""))
	m.runSelect(0, "--dry-run").has(`select_sgemm_nn.yaml: 3 of 3 problems to search`)
	m.runSelect(0, "--until", "tune", "--budget", "1ns", "--chunk-size", "1").has(`3 problems were left for the next run`)
	m.wantSearches("[104]")

	m.Faults = map[int]world.Fault{103: world.SearchDies, 101: world.Waits}
	run := m.startCommand(selecting()...)
	m.waitFor("hipblaslt-bench searches", func() bool { return len(m.calls("hipblaslt-search ")) == 1 })
	m.must(run.cmd.Process.Kill())
	run.wait(-1)
	m.wantSearches("[103 102] [103] [102] [101]")

	m.Faults = map[int]world.Fault{103: world.SearchDies}
	m.runSelect(1).has(`the same command tries again`, `Memory access fault`)
	m.wantSearches("[103] [101]")
	m.want(103, "skipped", `its search failed`)
	m.release()
	m.runSelect(0)
	m.wantSearches("[103]")
	m.wantAllTuned(4)
}

func TestAWrongResultInTheOverrideFilesFailsTheRun(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.Faults = map[int]world.Fault{101: world.WrongShipped, 201: world.WrongShipped, 202: world.NoKernel}
	m.logCalls(rocBLASCall(101, ""), hipBLASLtCall(201, ""), hipBLASLtCall(202, ""), hipBLASLtCall(203, "--scaleD 1"))
	m.runSelect(3).has(`101x64x64: wrong result`, `201x64x64: wrong result`)
	m.want(202, "skipped", `hipBLASLt has no solution for it`)
	m.want(203, "skipped", `has no --scaleD`)
	m.gemmtune(3, "exec", "work", "--", "app")
}

func TestTheGateTimesTheOldOverrideFilesAgainstTheNew(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.logCalls(hipBLASLtCall(201, ""))
	m.runSelect(0)
	m.Faults[201] = world.Wrong // The next run must settle for the runner-up.
	m.gemmtune(0, "run", "new", "app.log", "--method", "select")
	m.release()
	m.gemmtune(3, "compare", "work", "new", "--perf-margin", "0.97").has(`gate: timing the old library against the new`, `201x64x64`)
}

func TestSelectSaysWhatItLacks(t *testing.T) {
	m := newSelectHost(t, rocm62)
	m.logCalls(hipBLASLtCall(201, ""))
	m.runSelect(2).has(`hipBLASLt 0.8.0 .* has no override file; that needs ROCm 6.4`)
	m.logCalls(hipBLASLtCall(201, ""), rocBLASCall(101, ""))
	m.runSelect(0).has(`warning: 1 problem cannot be tuned: hipBLASLt`)
	m.wantSpeedup(101, 1.25)
	m.want(201, "skipped", `needs ROCm 6.4`)

	m.runSelect(2, "--hipblaslt-bench", "nowhere").has(`--hipblaslt-bench: .*nowhere is not a program`)
	m.must(os.Remove(m.path("rocm/bin/rocblas-gemm-tune")))
	m.must(os.Remove(m.path("rocm/bin/hipblaslt-bench")))
	m.runSelect(2).has(`rocblas-gemm-tune was not found`, `hipblaslt-bench was not found`)
	m.install("bin/apt-get")
	m.runSelect(0, "-d", "--dry-run").has(`--no-install-recommends rocblas-benchmarks hipblaslt-benchmarks\n`).lacks(`cmake`)
}

func TestAFolderKeepsItsMethodUntilAnotherIsNamed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120).addSelectPrograms(rocm64)
	m.logCalls(rocBLASCall(2001, ""), hipBLASLtCall(201, "--bias_vector"))
	m.gemmtune(2, "run", "work", "app.log", "--method", "guess").has(`use generate or select`)
	m.runSelect(2, "--backend", "cpu").has(`--method select belongs to the rocm back end`)
	m.run(2, "--method", "select").has(`--tensile-path belongs to --method generate`)
	m.run(2, "--workspace", "32").has(`--workspace belongs to --method select`)
	m.run(0).has(`warning: the log has 1 problem for hipBLASLt.*--method select`)
	edited := m.read("work/configs/arcturus_sgemm_nn.yaml") + "# mine\n"
	m.write("work/configs/arcturus_sgemm_nn.yaml", edited)

	m.runSelect(0)
	m.wantAllTuned(2)
	if m.exists("work/library/tensile_library/library/TensileLibrary.dat") {
		t.Error("the Tensile library is still there")
	}
	m.run(2).has(`this run's method is select`)
	config := m.read("work/configs/select_sgemm_nn.yaml")
	m.write("work/configs/select_sgemm_nn.yaml", strings.Replace(config, "Library: [logged]", "DepthU: [8]", 1))
	m.gemmtune(2, "run", "work", "app.log").has(`select_sgemm_nn.yaml:\d+: .*DepthU has no meaning`)
	m.write("work/configs/select_sgemm_nn.yaml", strings.Replace(config, "[logged]", "[hipblaslt]", 1))
	m.gemmtune(0, "run", "work", "app.log", "--until", "tune")
	output{t, m.read(world.Calls)}.has(`hipblaslt-search \[2001\]`)

	m.run(0, "--method", "generate")
	m.wantSearched("")
	if m.read("work/configs/arcturus_sgemm_nn.yaml") != edited || m.exists(rocBLASOverrides) {
		t.Error("want the edited config back, and no override file")
	}
}

func TestGenerateLeavesOutWhatROCm7KeepsFromTensile(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.Version = rocm72.rocBLAS
	m.logCalls(rocBLASCall(2001, "--atomics_not_allowed"), rocBLASCall(2002, "-n 1"), rocBLASCall(1, ""),
		rocBLASCall(2003, "-f gemm_ex3 --a_type f8_r --b_type f8_r --c_type f32_r --d_type f32_r --composite_compute_type f32"))
	m.run(0)
	output{t, m.read(world.Calls)}.has(`options of 2001: flags=0 atomics_not_allowed`).lacks(`Tensile \[.*2002`)
	m.want(1, "tuned", "")
	m.want(2002, "skipped", `gemv kernel, so it never reaches Tensile`)
	m.want(2003, "skipped", `no 8-bit floats from ROCm 7 on.*--method select`)
}
