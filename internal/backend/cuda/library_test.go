package cuda

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

//go:embed testdata/program.c
var programSource []byte

//go:embed testdata/load.h
var loadHeader []byte

// The product of program.c, and how often each of its threads makes it.
var plain = job(gemm.F32, "TN", 48, 24, 96)

const rounds = 5

func withEpilogue(name string) gemm.Job {
	j := plain
	j.Epilogue = name
	return j
}

func biased() gemm.Job { return withEpilogue(gemm.EpilogueBias) }

// play runs a scene of program.c under a library that counts in the file that a variable names.
func play(t *testing.T, b *Backend, preload, variable, scene string, env ...string) (tally.Tally, string) {
	t.Helper()
	unit := cc.Unit{Tree: cc.NewTree(map[string][]byte{"program.c": programSource, "load.h": loadHeader}), File: "program.c"}
	program, err := b.compiler.Program(t.Context(), "program", []cc.Unit{unit}, shim.LinkFlags...)
	must(t, err)
	return preloaded(t, preload, variable, exec.CommandContext(t.Context(), program, b.system.CuBLAS.Path, scene), env...)
}

// preloaded runs any command under such a library.
func preloaded(t *testing.T, preload, variable string, cmd *exec.Cmd, env ...string) (tally.Tally, string) {
	t.Helper()
	counts := filepath.Join(t.TempDir(), "counts")
	must(t, tally.Create(counts))
	cmd.Env = append(append(os.Environ(), "LD_PRELOAD="+preload, variable+"="+counts), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	seen, err := tally.Read(counts)
	must(t, err)
	return seen, string(output)
}

func hits(seen tally.Tally) (sum int64) {
	for _, e := range seen.Entries {
		sum += e.Calls
	}
	return sum
}

// splitAlgorithm is a configuration of cuBLASLt that needs a workspace.
func splitAlgorithm(t *testing.T, b *Backend, j gemm.Job) kernel.Plan {
	s := session(t, b)
	s.Use(j)
	_, others, err := s.Survey(t.Context(), surveyTime)
	must(t, err)
	for _, a := range others {
		a.SplitK, a.Reduction = 2, kernel.InComputeType
		if plan := (kernel.Plan{Family: kernel.Lt, Lt: a}); s.Plan(plan).Check(t.Context()) == nil {
			return plan
		}
	}
	t.Fatalf("none of %d configurations splits k", len(others))
	return kernel.Plan{}
}

func buildLibrary(t *testing.T, b *Backend, forPlain, forBias kernel.Plan) string {
	return buildTable(t, b, library.Table{Exact: native.Logic[kernel.Plan]{plain.Kind: {plain.Problem: {Plan: forPlain}, biased().Problem: {Plan: forBias}}}})
}

func buildTable(t *testing.T, b *Backend, logic library.Table) string {
	g, err := b.generator(t.Context())
	must(t, err)
	built, err := library.Builder{Compiler: b.compiler, Generator: g, CuBLAS: b.system.CuBLAS.Version}.Build(t.Context(), logic)
	must(t, err)
	path := filepath.Join(t.TempDir(), shim.LibraryFile)
	must(t, os.WriteFile(path, built[shim.LibraryFile], 0o700))
	return path
}

func TestLibraryInAProgram(t *testing.T) {
	hardware := cudatest.Any(t)
	b := open(t)
	ours := small
	if kernel.Clusters(b.GPU) {
		ours.Kernel.SplitK, ours.Kernel.Overlap = 3, kernel.Early
	}
	libraries := map[string]string{"ours": buildLibrary(t, b, ours, ours), "lt": buildLibrary(t, b, splitAlgorithm(t, b, plain), splitAlgorithm(t, b, biased()))}
	if hasWGMMA(b) {
		hopper := kernel.Plan{Family: kernel.TF32x3, Warpgroups: kernel.Warpgroups{
			Consumers: 1, RowBlocks: 1, Columns: 16, Stages: 2, ClusterRows: 1, ClusterColumns: 2, SplitK: 2, Resident: 1, Band: 1, Overlap: kernel.Early,
		}}
		libraries["hopper"] = buildLibrary(t, b, hopper, hopper)
	}
	for _, tc := range []struct {
		library, scene string
		hits           int64
	}{
		{"ours", "plain", rounds}, {"lt", "plain", rounds},
		{"ours", "graph", rounds}, {"lt", "graph", rounds},
		{"ours", "threads", 4 * rounds}, {"lt", "threads", 4 * rounds},
		{"ours", "bias", rounds}, {"lt", "bias", rounds},
		{"ours", "rows", rounds},
		{"hopper", "graph", rounds}, {"hopper", "threads", 4 * rounds}, {"hopper", "bias", rounds}, {"hopper", "misaligned", 0},
		{"lt", "bare", rounds},
		{"ours", "cramped", rounds}, {"lt", "cramped", 0},
		{"ours", "misaligned", 0}, {"ours", "tf32", 0}, {"ours", "pedantic", 0}, {"ours", "relu", 0}, {"ours", "nothing", 0},
		{"ours", "sm_count", 0}, {"ours", "lt_sm_count", 0}, {"ours", "scale", 0},
	} {
		t.Run(tc.library+" "+tc.scene, func(t *testing.T) {
			if t.Parallel(); tc.scene == "scale" && hardware {
				t.Skip("cuBLASLt has no scale factors for f32")
			} else if libraries[tc.library] == "" {
				t.Skip("this needs a Hopper GPU")
			}
			if seen, _ := play(t, b, libraries[tc.library], shim.StatsVariable, tc.scene); hits(seen) != tc.hits || len(seen.Entries) != 2 {
				t.Errorf("want %d hits on 2 entries, got %+v", tc.hits, seen)
			}
		})
	}
	if !hardware {
		seen, said := play(t, b, libraries["ours"], shim.StatsVariable, "plain", "STANDIN_CUBLAS=120804")
		if hits(seen) != 0 || strings.Count(said, "steps aside") != 1 {
			t.Errorf("under another cuBLAS: %d hits, and it said %q", hits(seen), said)
		}
	}
}

func TestRecorderDescribesCalls(t *testing.T) {
	hardware := cudatest.Any(t)
	b := open(t)
	recorder, err := shim.BuildRecorder(t.Context(), b.compiler, library.RecorderHooks())
	must(t, err)
	tf32 := plain
	tf32.MathMode = gemm.MathXF32
	for scene, want := range map[string]gemm.Job{
		"plain": plain, "rows": plain, "bias": biased(), "tf32": tf32, "relu": withEpilogue("relu_bias"), "gelu": withEpilogue("gelu_bias"),
		"pointers": pointerBatch(plain, 2),
	} {
		seen, _ := play(t, b, recorder, shim.RecordVariable, scene)
		want.Alpha, want.Calls = 2, rounds
		jobs := seen.Calls["cuda"].Jobs
		if len(jobs) == 1 {
			want.RecordedSeconds = jobs[0].RecordedSeconds
		}
		if len(jobs) != 1 || jobs[0] != want || want.RecordedSeconds <= 0 {
			t.Errorf("%s: want %+v, got %+v", scene, want, jobs)
		}
	}
	if seen, _ := play(t, b, recorder, shim.RecordVariable, "graph"); seen.Calls["cuda"].Jobs[0].RecordedSeconds != 0 {
		t.Errorf("a captured call must not be timed: %+v", seen)
	}
	reasons := map[string]string{
		"pedantic": "a pedantic, emulated or down-converting math mode", "sm_count": "an SM count target", "lt_sm_count": "an SM count target",
	}
	if !hardware {
		reasons["scale"] = "scale factors or fast accumulation without 8-bit floats"
	}
	for scene, reason := range reasons {
		seen, _ := play(t, b, recorder, shim.RecordVariable, scene)
		if calls := seen.Calls["cuda"]; calls.Others[reason] != rounds || len(calls.Jobs) != 0 {
			t.Errorf("%s: want its calls noted with %q, and not logged: %+v", scene, reason, seen)
		}
	}
}
