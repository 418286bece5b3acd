package rocm_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/backend/rocm/testdata/world"
)

func TestFiveStagesFromClonesToACommit(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	built := m.RocBLASCommit
	m.write("rocBLAS/later.txt", "newer than the installed rocBLAS")
	m.commit(m.rocBLAS)
	m.log(4096, 2048, 2048)
	m.env = append(m.env, "ROCBLAS_TENSILE_LIBPATH=/left/over/from/the/shell")
	args := m.cloned("--commit-branch", "tuned")

	m.gemmtune(0, args...).has(`^back end: rocm`, `tuning for Stand-in gfx908 \(arcturus\), 120 CUs`, `ROCBLAS_TENSILE_LIBPATH=\S+/work/library/tensile_library/library`)
	m.file("work/sources.json").has(built, m.TensileCommit)
	m.file("work/configs/arcturus_sgemm_nn.yaml").has(`MatrixInstruction: \[\[32, 32, 2, 1,`)
	if p := m.want(2048, "tuned", ""); math.Abs(p.Speedup-1.25) > 1e-3 || !p.Verified || p.Calls != 2 {
		t.Errorf("got %+v, want 2 calls that are 1.25 times as fast", p)
	}
	// 4000.5 GFLOP/s of 256 x 120 x 1.5 is 8.682 %. It replaces a higher figure, since it was measured to be faster.
	m.wantRows("merge/arcturus/arcturus"+nn, map[int64]string{4096: "TUNED 8.682", 2048: "TUNED 8.682", 7777: "SHIPPED 90"})
	m.wantCopied("merge", "arcturus/arcturus"+nt)
	if got := m.calls("TensileCreateLibrary "); !slices.Equal(got, []string{"1 files", "3 files"}) {
		t.Errorf("libraries were built from %v, want the winners alone, and then all of arcturus and hip", got)
	}
	for pair := range slices.Chunk(m.calls("bench "), 2) {
		if strings.Fields(pair[0])[0] == strings.Fields(pair[1])[0] {
			t.Errorf("the sides do not take turns: %v", pair)
		}
	}
	if checks := m.calls("bench tuned check=1 data=hpl"); len(checks) != 2 {
		t.Errorf("the result was checked %d times, want once in the trial and once in validate", len(checks))
	}
	// 2 x 4096 x 2048 x 2048 flops take 34459.7 us untuned: 997.1 GFLOP/s, which is 2.164 % of the peak.
	m.file("work/analysis/reference/app-aggregated.csv").has(`,us,rocblas-Gflops,eff,us_w\n`, `N,N,4096,2048,2048,1,.*,997\.\d+,2\.164,`)
	m.file("work/analysis/tuned/app-bad-large.csv").has(`(?s),2048,2048,2048,.*,4096,2048,2048,`)

	clone := m.path("work/rocblas/rocBLAS")
	if got, want := m.git(clone, "diff", "--name-only", built, "tuned"), library.LogicFolder+"/arcturus/arcturus"+nn; got != want {
		t.Errorf("the commit changes %q, want %q", got, want)
	}
	if dirt := m.git(clone, "status", "--porcelain") + m.git(clone, "fsck", "--no-dangling"); dirt != "" || m.exists("work/rocblas/rocBLAS/later.txt") {
		t.Errorf("the clone is not the clean commit that rocblas-bench names: %s", dirt)
	}

	m.gemmtune(0, args...).has(`analyze: up to date`).lacks(`running`)
	if calls := m.calls(""); calls != nil {
		t.Errorf("a second run started %v", calls)
	}
	m.gemmtune(0, "status", "work").has(`analyze +done`).lacks(`stale`)

	m.log(4096, 2048, 2048, 4096)
	m.gemmtune(0, args...).has(`tune: up to date`, `merge: up to date`, `validate: up to date`, `no change in the logic`)

	m.log(4096, 2048, 3072)
	m.gemmtune(0, append(args, "--dry-run")...).has(`1 of 3 sizes to tune, 192 timings \(large: 192 candidates × 3 sizes\)`)
	m.gemmtune(0, args...).has(`confirm 1 winners`)
	m.wantSearched("[3072]")
	if count := m.git(clone, "rev-list", "--count", built+"..tuned"); count != "2" {
		t.Errorf("the branch has %s new commits, want 2", count)
	}

	m.log(3072)
	m.gemmtune(0, args...)
	m.wantSearched("")
	m.wantRows("merge/arcturus/arcturus"+nn, map[int64]string{4096: "SHIPPED 90", 3072: "TUNED 8.682", 7777: "SHIPPED 90"})

	m.gemmtune(0, append(args, "--redo")...).has(`tune: up to date`, `merge: running`)
	m.gemmtune(0, append(args, "--redo=tune", "--until", "tune")...)
	m.wantSearched("[3072]")
}

func TestOnlyConfirmedWinnersReachMerge(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.OldOutput = true
	m.log(2001, 2002, 2003, 2004, 2005, 2006, 2007, 2008, 2009)
	m.Speedup = map[int]float64{2002: 0.8, 2003: 1}
	m.Faults = map[int]world.Fault{
		2004: world.Wrong, 2005: world.NotANumber, 2006: world.Crashes, 2007: world.AbovePeak, 2008: world.OtherAlpha, 2009: world.NoKernel,
	}
	m.run(0, "--verbose").has(`2002x2048x2048 stays with rocBLAS: .*slower`, `2004x2048x2048 stays with rocBLAS: .*wrong`)
	m.want(2001, "tuned", "")
	m.want(2003, "reference", "no faster")
	m.want(2004, "reference", `relative error is 0\.0831`)
	m.want(2005, "reference", "relative error is -nan")
	m.want(2006, "reference", "Memory access fault")
	m.want(2007, "skipped", "above the device's peak")
	m.want(2008, "skipped", "ran with alpha 0, but 1 was asked for")
	m.want(2009, "reference", "no kernel")
	if p := m.want(2002, "reference", `slower than rocBLAS \(0\.80x\)`); p.Speedup != 1 || !p.Verified {
		t.Errorf("a size that stays with rocBLAS is %+v, want it verified and unchanged", p)
	}
	m.wantRows("merge/arcturus/arcturus"+nn, map[int64]string{2001: "TUNED 8.682", 4096: "SHIPPED 90", 7777: "SHIPPED 90"})
	if dirt := m.git(m.tensile, "status", "--porcelain") + m.git(m.rocBLAS, "status", "--porcelain"); dirt != "" {
		t.Errorf("the user's checkouts were changed:\n%s", dirt)
	}
}

func TestAWarmUpIsNoGain(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	m.SlowLaunches, m.Speedup[2000] = 20, 1
	m.run(0)
	if p := m.want(2000, "reference", `no faster than rocBLAS \(1\.00x\)`); p.Speedup != 1 {
		t.Errorf("the same kernel is %g times as fast as itself", p.Speedup)
	}
}

func TestProblemsOfOneSizeKeepTheirOwnResults(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.write("app.log", `./rocblas-bench -f gemm -r s -m 512 -n 512 -k 64 --beta 0
./rocblas-bench -f gemm -r s -m 512 -n 512 -k 64 --beta 1 -i 5
./rocblas-bench -f gemm_strided_batched -r s -m 512 -n 512 -k 64 --batch_count 64 --stride_a 0
./rocblas-bench -f gemm_ex -r h --compute_type s -m 512 -n 512 -k 64 --transposeA T
./rocblas-bench -f gemm_ex -r bf16_r -m 100 -n 100 -k 100
`)
	m.run(0, "-i", "trig_float").has(`arcturus/arcturus_Cijk_Alik_Bljk_HHS_BH.yaml is a new problem type`)
	m.want(512, "tuned", "")
	m.want(100, "skipped", "rocBLAS has no GEMM from bf16_r to bf16_r in bf16_r")
	got := m.calls("Tensile ")
	if want := []string{"[512] beta=0 data=12", "[512] beta=2 data=12", "[512] beta=0 data=12"}; !slices.Equal(got, want) || len(m.problems()) != 5 {
		t.Errorf("Tensile ran %q for %d problems, want %q for 5", got, len(m.problems()), want)
	}
	m.file(world.Calls).lacks(`data=hpl`)
}

func TestIntegersAreNeverFilledWithFractions(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.write("app.log", "./rocblas-bench -f gemm_ex --a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r -m 512 -n 512 -k 64\n")
	m.run(0, "-i", "trig_float")
	m.want(512, "tuned", "")
	m.file(world.Calls).has(`Tensile \[512\] beta=0 data=3\n`, `data=rand_int`).lacks(`trig_float`)
}

func TestAWrongLibraryIsNeverCommitted(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	m.Faults[2000] = world.WrongShipped
	m.gemmtune(3, m.cloned("--commit-branch", "tuned")...).has(`wrong results`, `nothing was committed`)
	if branches := m.git(m.path("work/rocblas/rocBLAS"), "branch", "--list", "tuned"); branches != "" {
		t.Errorf("the branch was made: %s", branches)
	}
}

func TestASizeThatTheBuildLosesFailsMerge(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000, 3000)
	m.Faults[3000] = world.Dropped
	m.run(1).has(`TensileLibrary.dat lacks these tuned sizes: sgemm_nn 3000x2048x2048\n`)
	if m.exists("work/library/tensile_library/library") {
		t.Error("the library was delivered")
	}
}

func TestRowsGoWhereTheGPULooks(t *testing.T) {
	t.Parallel()
	const generic, counted, equality = "aldebaran/aldebaran", "aldebaran_104cu/aldebaran", "aldebaran_104cu/equality/aldebaran"
	t.Run("logic for its count hides the generic", func(t *testing.T) {
		m := newMachine(t, "gfx90a", 104)
		m.log(4096, 2000)
		m.write("app.log", m.read("app.log")+"./rocblas-bench -f gemm -r s --transposeB T -m 3000 -n 2048 -k 2048\n")
		m.run(0)
		m.wantRows("merge/"+counted+nn, map[int64]string{4096: "TUNED 10.017", 2000: "TUNED 10.017", 7777: "SHIPPED 90"})
		m.wantRows("merge/"+equality+nn, map[int64]string{4096: "TUNED 10.017", 7777: "SHIPPED 90"})
		m.wantCopied("merge", generic+nn)
		// A new file for the count would hide all of the generic file's sizes.
		m.wantRows("merge/"+generic+nt, map[int64]string{3000: "TUNED 10.017", 4096: "SHIPPED 90", 7777: "SHIPPED 90"})
		for _, p := range m.problems() {
			if p.Speedup < 1.24 {
				t.Errorf("the library does not pick the tuned kernel for %+v", p)
			}
		}
	})
	t.Run("another count uses the generic", func(t *testing.T) {
		m := newMachine(t, "gfx90a", 110)
		m.log(4096)
		m.run(0, "--until", "merge")
		m.wantRows("merge/"+generic+nn, map[int64]string{4096: "TUNED 9.471", 7777: "SHIPPED 90"})
		m.wantCopied("merge", counted+nn)
	})
	t.Run("an unknown count is said, and can be given", func(t *testing.T) {
		m := newMachine(t, "gfx90a", 104)
		m.must(os.Remove(m.path("rocm/bin/rocminfo")))
		m.install("bin/rocm-smi")
		m.SMIMHz = 1000
		m.log(2000)
		m.run(2).has(`compute units is unknown`, `holds efficiency.*--cu-count`)
		m.run(0, "--cu-count", "104", "--until", "merge")
		m.wantRows("merge/"+counted+nn, map[int64]string{2000: "TUNED 15.026", 4096: "SHIPPED 90", 7777: "SHIPPED 90"})
	})
}

func TestVega20IsMassagedOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx906", 60)
	m.log(2000)
	m.run(0, "--until", "merge")
	twins := map[int64]string{2000: "TUNED 4000.5 TUNED 4000.5", 4096: "SHIPPED 9000 SHIPPED 9000", 7777: "SHIPPED 9000 SHIPPED 9000"}
	m.wantRows("massage/vega20/vega20"+nn, twins)
	m.wantCopied("massage", "vega20/vega20"+nt)

	m.must(os.Rename(m.work, m.path("first")))
	m.run(0, "--base", "first")
	m.wantRows("massage/vega20/vega20"+nn, twins)
}

func TestAWinnerThatValidateTimesSlowerLeavesTheLibrary(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(4096, 2048)
	m.run(0, "--until", "merge")
	m.Speedup = map[int]float64{4096: 0.9}
	m.run(0).has(`4096x2048x2048 leaves the library`)
	m.want(2048, "tuned", "")
	if p := m.want(4096, "reference", `withdrawn.* at 0\.90x and then at 0\.90x`); p.Speedup != 1 || !p.Verified {
		t.Errorf("a withdrawn size is %+v, want it verified and unchanged", p)
	}
	m.wantRows("merge/arcturus/arcturus"+nn, map[int64]string{4096: "SHIPPED 90", 2048: "TUNED 8.682", 7777: "SHIPPED 90"})
	m.run(0).lacks(`running`)
}

func TestAutoOnRocBLAS(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	// The program takes 2 s by its own account, and on the tuned library as many as its argument says.
	m.write("app.sh", `test -z "$ROCBLAS_LOG_BENCH_PATH" || echo ./rocblas-bench -f gemm -r f32_r -m 2048 -n 2048 -k 2048 >"$ROCBLAS_LOG_BENCH_PATH"
test -z "$ROCBLAS_TENSILE_LIBPATH" && echo 2 s || echo $1 s`)
	auto := []string{"auto", "work", "--backend", "rocm", "--tensile-path", m.tensile, "--rocblas-path", m.rocBLAS, "--metric", `(\d+) s`, "--", "/bin/sh", "app.sh"}
	m.gemmtune(0, append(auto, "1")...).has(`by the\s+reference's\s+timings`, `is faster on the library: 2\.00×`, `1 hit, 0 misses`)
	m.file("work/analysis/summary.json").has(`(?s)"program": \{.*"gemm_share": [\d.]+,\s+"hits"`)
	m.gemmtune(3, append(auto, "4")...).has(`tune: up to date`, `is slower on the library: 0\.50×`)
	m.gemmtune(0, "exec", "work", "--", "/bin/sh", "app.sh", "4").has(`the library is not used`, `(?m)^2 s`)
}
