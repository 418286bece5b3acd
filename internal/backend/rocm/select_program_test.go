package rocm_test

import (
	"os"
	"testing"
)

func TestAutoSelectsAndExecNoticesAnUpgrade(t *testing.T) {
	m := newSelectHost(t, rocm64)
	m.env = append(m.env, "HIPBLASLT_LOG_LEVEL=0")
	m.gemmtune(0, "auto", "work", "--backend", "rocm", "--metric", `took (\S+) s`, "--", "app").has(`faster on the library: 1.25`)
	if plain, linear := m.want(512, "tuned", ""), m.want(768, "tuned", ""); plain.Calls != 2 || linear.Calls != 3 {
		t.Errorf("recorded %+v and %+v, want 2 and 3 calls", plain, linear)
	}
	m.file("work/analysis/summary.json").has(`"verdict": "faster"`, `"hits": 5`, `"epilogue": "bias"`)

	m.must(os.CopyFS(m.path("copy"), os.DirFS(m.path("work"))))
	m.gemmtune(0, "export", "work", "-o", "bundle")
	m.gemmtune(0, "exec", "bundle", "--", "app").has(`\Atook 4.000 s\n\z`)
	m.gemmtune(0, "exec", "copy", "--", "app").has(`\Atook 4.000 s\n\z`)
	m.gemmtune(0, "exec", "--print", "copy").has(`OVERRIDE_PATH=\S+/copy/`, `OVERRIDE_FILE=\S+/copy/`).lacks(`USE_HIPBLASLT`)

	m.Version = rocm72.rocBLAS
	m.gemmtune(0, "exec", "copy", "--", "app").has(`rocblas_overrides.csv is stale .* for rocBLAS 4.4.0\S+ and this machine has 5.2.0`, `took 4.400 s`)
	m.gemmtune(2, "try", "work", "--", "app").has(`is stale`)
	m.gemmtune(0, "status", "work").has(`tune +stale`)
	m.upgrade(rocm72)
	m.gemmtune(0, "exec", "copy", "--", "app").has(`hipblaslt_overrides.txt is stale`, `took 5.000 s`)
	m.gemmtune(0, "exec", "bundle", "--", "app").has(`is stale`, `took 5.000 s`)
	m.upgrade(rocm64)
	m.MoreCUs = []int{228}
	m.gemmtune(0, "exec", "copy", "--", "app").has(`has gfx942 with 228 compute units too`, `took 4.000 s`)
	m.GFX = "gfx90a"
	m.gemmtune(0, "exec", "copy", "--", "app").has(`stale .* on gfx942 with 304 compute units, and this machine has gfx90a`, `took 5.000 s`)
	m.GFX = "gfx942"
	m.must(os.Remove(m.path("rocm/bin/rocblas-bench")))
	m.gemmtune(0, "exec", "copy", "--", "app").has(`no telling whether this machine has that build`, `took 4.000 s`)
}

func TestACallThatRocBLASPassesOnIsRecordedOnce(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.PassesOn = true
	m.gemmtune(0, "record", "--backend", "rocm", "-o", "app.log", "--", "app").has(`recorded 5 calls of 2 problems`)
	m.runSelect(0)
	m.gemmtune(0, "exec", "--stats", "work", "--", "app").has(`took 4.000 s`, `5 hits, 0 misses`)
}

func TestALibraryWithoutWinnersChangesNothing(t *testing.T) {
	m := newSelectHost(t, rocm72)
	m.Speedup[512] = 1
	m.logCalls(rocBLASCall(512, ""))
	m.runSelect(0)
	m.gemmtune(0, "exec", "work", "--", "app").has(`\Atook 5.000 s\n\z`)
	m.gemmtune(0, "try", "work", "--metric", `took (\S+) s`, "--try-time", "1ms", "--", "app").has(`no call of the program hit an entry`)
}

func TestSlurmSelects(t *testing.T) {
	m, _ := newCluster(t)
	m.addSelectPrograms(rocm72)
	m.logCalls(rocBLASCall(101, ""), hipBLASLtCall(201, ""))
	m.runSelect(0, onSlurm...)
	m.wantSearches("[101] [201]")
	m.wantAllTuned(2)
}
