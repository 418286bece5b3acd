package rocm_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// source gives the environment that a bundle's env.sh leaves, with what the script says.
func (m *machine) source(bundle string) output {
	m.Helper()
	m.save()
	cmd := exec.CommandContext(m.Context(), "/bin/sh", "-euc", `. "$0/env.sh"; /usr/bin/env`, m.path(bundle))
	cmd.Env = m.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("env.sh: %v\n%s", err, out)
	}
	return output{m.T, string(out)}
}

func TestABundleForTwoKindsOfGPU(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2048)
	m.run(0)
	m.GFX, m.CUs = "gfx90a", 104
	m.install("rocm/bin/rocblas-gemm-tune")
	m.gemmtune(0, "selected", "app.log", "--backend", "rocm", "--method", "select")
	m.must(os.CopyFS(m.path("copy"), os.DirFS(m.work)))
	m.gemmtune(2, "export", "work", "copy", "-o", "bundle").has(`work and copy are both for Stand-in gfx908`)
	m.gemmtune(0, "export", "work", "selected", "-o", "bundle").has(`work: 1 entry for Stand-in gfx908`, `selected: 1 entry for Stand-in gfx90a`)
	m.must(os.RemoveAll(m.work))
	m.must(os.Rename(m.path("bundle"), m.path("far away")))

	folder := regexp.QuoteMeta(m.path("far away"))
	m.source("far away").has(`(?m)^ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH=` + folder + `/rocm-gfx90a-104/rocblas_overrides.csv$`).lacks(`LIBPATH|LD_PRELOAD|gemmtune:`)
	m.gemmtune(0, "exec", "--print", "far away").has(`/rocm-gfx90a-104/rocblas_overrides.csv`).lacks(`LIBPATH|warning`)

	m.GFX, m.CUs = "gfx908", 120
	m.source("far away").has(`(?m)^ROCBLAS_TENSILE_LIBPATH=`+folder+`/rocm-gfx908-120$`, `(?m)^ROCBLAS_USE_HIPBLASLT=0$`).lacks(`OVERRIDE|gemmtune:`)
	const program = `test -s "$ROCBLAS_TENSILE_LIBPATH/TensileLibrary.dat" &&
		for m in 2048 64; do echo "./rocblas-bench -f gemm -r f32_r -m $m -n 2048 -k 2048" >"$ROCBLAS_LOG_BENCH_PATH"; done`
	m.gemmtune(0, "exec", "--stats", "far away", "--", "/bin/sh", "-c", program).has(`1 hit, 1 miss, 0 of 1 entry unused`)
	m.gemmtune(2, "verify", "far away").has(`files of the bundle are intact`)

	m.GFX, m.CUs = "gfx942", 304
	const why = `is for gfx908/120 or gfx90a/104 and this machine has gfx942/304`
	m.source("far away").has(why).lacks(`ROCBLAS_`)
	m.gemmtune(0, "exec", "--print", "far away").has(why).lacks(`ROCBLAS_`)
}
