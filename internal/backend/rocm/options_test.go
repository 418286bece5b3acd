package rocm_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/library"
)

func TestProvisionNeedsNoGPUCheckoutOrBench(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "", 0)
	m.must(os.RemoveAll(m.path("rocm")))
	m.log(2000)
	m.gemmtune(2, "work", "app.log", "--backend", "rocm").has(`no AMD GPU was found`, `-l arcturus`)
	m.gemmtune(2, "work", "app.log", "-l", "arcturus").has(`rocblas-bench was not found.*install the package rocblas-benchmarks`)
	m.gemmtune(0, "work", "app.log", "-l", "arcturus", "--dry-run").has(`192 candidates × 1 sizes`, `a real run would stop`)
	if m.exists("work") {
		t.Error("the work folder was made by runs that did nothing")
	}
	for library, want := range map[string]string{
		"arcturus": "arcturus", "vega20": "vega20", "vega10": "vega10", "mi25": "vega10", "r9nano": "r9nano", "hip": "hip",
		"aldebaran": "aldebaran", "aquavanjaram": "aquavanjaram942", "Navi31": "navi31", "gfx1030": "navi21",
	} {
		m.gemmtune(0, library, "app.log", "--until", "provision", "-l", library, "-y", "s", "-s", "-c", "-f", "1500", "--client", "new")
		m.file(library+"/configs/"+want+"_sgemm_nn.yaml").has(`ScheduleName: `+want, `Exact: \[2000, 2048, 1, 2048`)
	}
	m.gemmtune(0, "rk", "app.log", "--until", "provision", "-l", "arcturus", "-r", "-t", "-m").has(`--rk is no longer supported since Tensile 4\.38`)
}

func TestBadOptionsAreRefusedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx906", 60)
	m.log(2000)
	for flags, message := range map[string]string{
		"-t":                    `--tile-aware is no longer supported by the Tensile in .* \(version 4\.44\.0\)`,
		"-r":                    `--rk is no longer supported`,
		"--client old":          `the old client went in 4\.30`,
		"--client both":         `the old client went in 4\.30`,
		"--client newest":       `use one of new, old, both`,
		"-r -y dgemm":           `--rk is for sgemm only`,
		"-m":                    `vega20 has none`,
		"-l voodoo":             `"voodoo" is unknown; use .* arcturus`,
		"-l arcturus":           `-l arcturus is gfx908, but GPU 0 of this machine is gfx906`,
		"-l navi31":             `does not support gfx1100`,
		"--device 1":            `numbered from 0 to 0`,
		"-f -5":                 `--sclk is negative`,
		"--backend cpu":         `--tensile-path belongs to the rocm back end`,
		"--commit-branch x":     `--rocblas-path is never changed`,
		"--tensile-ref develop": `cannot apply`,
		"--tensile-path bin":    `is no Tensile checkout`,
		"--rocblas-path bin":    `is no rocBLAS checkout`,
		"--rocblas-bench bin":   `is not a program`,
		"third":                 `expected 2 arguments`,
	} {
		m.run(2, strings.Fields(flags)...).has(message)
	}
	m.gemmtune(2, m.cloned("--commit-branch", "a..b")...).has(`cannot name a git branch`)
	m.gemmtune(2, append([]string{"my work"}, m.given()[1:]...)...).has(`has " " in its path`)
	m.GFX = ""
	m.run(2).has(`ROCk module is NOT loaded`)
	if m.exists("work") || m.exists("my work") {
		t.Error("a work folder was made")
	}
}

func TestAnOlderTensileKeepsItsOptions(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.addTensile("Tensile", "4.29.0")
	m.write("app.log", "./rocblas-bench -f gemm -r s --transposeA T -m 1024 -n 1024 -k 1024\n")
	m.run(0, "-r", "-t", "--client", "both", "--until", "tune")
	chunks, err := filepath.Glob(m.path("work/make/build-arcturus_sgemm_tn_rk_tile_aware/chunks/*.yaml"))
	if err != nil || len(chunks) != 1 {
		t.Fatal(chunks, err)
	}
	m.file(strings.TrimPrefix(chunks[0], m.dir)).has(`ReplacementKernel: \[true\]`, `TileAwareSelection: true`, `NewClient: 1`)
}

func TestClonesFollowTheirRefs(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	first := m.RocBLASCommit
	m.git(m.rocBLAS, "tag", "-a", "-m", "A release", "rocm-6.3.0")
	m.write("rocBLAS/later.txt", "")
	last := m.commit(m.rocBLAS)
	m.git(m.rocBLAS, "config", "uploadpack.allowReachableSHA1InWant", "true")
	m.RocBLASCommit = "" // So Tensile's commit is the one in tensile_tag.txt.
	for _, step := range [][2]string{{"", last}, {"rocm-6.3.0", first}, {"develop", last}, {first, first}, {last[:9], last}} {
		m.gemmtune(0, m.cloned("--until", "provision", "--rocblas-ref="+step[0])...)
		if head := m.git(m.path("work/rocblas/rocBLAS"), "rev-parse", "HEAD"); head != step[1] {
			t.Errorf("--rocblas-ref=%s gave %s, want %s", step[0], head, step[1])
		}
	}
	m.file("work/sources.json").has(`"ref": "` + m.TensileCommit)
	m.gemmtune(2, m.cloned("--rocblas-ref", "nowhere")...).has(`has no branch or tag "nowhere"`)
	m.gemmtune(2, m.cloned("--rocblas-ref", strings.Repeat("ab", 20))...).has(`has no commit abab`)
	m.gemmtune(2, m.cloned("-t")...).has(`--tile-aware is no longer supported`)
	m.wantSearched("")
	if !m.exists("work/rocblas/rocBLAS-" + first[:12] + "-1") {
		t.Error("an earlier clone was deleted")
	}
}

func TestTheMonorepoHasBoth(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	m.addTensile("libraries/shared/tensile", "4.45.0")
	m.addRocBLAS("libraries/projects/rocblas")
	m.TensileCommit = "N/A"
	m.must(os.Remove(m.path("libraries/projects/rocblas/tensile_tag.txt")))
	m.RocBLASCommit = m.commit(m.path("libraries"))
	m.gemmtune(0, "work", "app.log", "--rocblas-url", "libraries", "--commit-branch", "tuned")
	m.file("work/analysis/summary.json").has(`4\.45\.0`)
	got := m.git(m.path("work/rocblas/rocBLAS"), "diff", "--name-only", "HEAD", "tuned")
	if want := "projects/rocblas/" + library.LogicFolder + "/arcturus/arcturus" + nn; got != want {
		t.Errorf("the commit changes %q, want %q", got, want)
	}
	// rocblas-bench is found in a checkout that its owner has built.
	m.must(os.Remove(m.path("rocm/bin/rocblas-bench")))
	m.install("libraries/projects/rocblas/build/release/clients/staging/rocblas-bench")
	m.gemmtune(0, "other", "app.log", "--rocblas-path", "libraries/projects/rocblas", "--until", "tune")
}

func TestDependenciesAreShownAndThenInstalled(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	m.Modules = []string{"msgpack"}
	for _, name := range []string{"bin/make", "rocm/bin/amdclang++", "bin/sudo", "rocm/include/boost/program_options.hpp",
		"rocm/include/omp.h", "rocm/include/amd_smi/amdsmi.h",
		"rocm/include/msgpack.hpp", "rocm/include/rocm_smi/rocm_smi.h", "rocm/lib/llvm/include/llvm/Support/YAMLTraits.h"} {
		m.install(name)
	}
	m.run(1, "-d").has(`there is no apt-get.*install Python's msgpack, cmake yourself`)
	m.install("bin/apt-get")
	m.must(os.Remove(m.path("rocm/bin/rocblas-bench")))
	m.run(0, "-d", "--dry-run").has(`apt-get install -y --no-install-recommends python3-msgpack cmake\n`)
	if got := m.calls("install "); got != nil {
		t.Errorf("a dry run installed %v", got)
	}
	m.run(0, "-d", "--until", "provision").has(`apt-get install .* rocblas-benchmarks\n`, `still not found: cmake, rocblas-bench`)
	if got := m.calls("install "); !slices.Equal(got, []string{"python3-msgpack cmake", "rocblas-benchmarks"}) {
		t.Errorf("installed %v", got)
	}
	m.gemmtune(0, "status", "work")
	if got := m.calls("install "); got != nil {
		t.Errorf("status installed %v", got)
	}
}
