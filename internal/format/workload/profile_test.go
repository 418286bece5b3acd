package workload

import (
	"strings"
	"testing"

	"gemmtune/internal/gemm"
)

func TestProfileStyles(t *testing.T) {
	block := lines("- K: 16", "  M: 64", "  # counted by hand", "  'N': 32", "", "  call_count: 3", "  ldc: 64",
		"  rocblas_function: rocblas_sgemm_64", "  transA: N", "  transB: \"N\"")
	checkTexts(t, []textCase{
		{"ranks joined", lines(profiled(64, 3), profiled(64, 4)), "64*7"},
		{"iters is the count", lines("- {rocblas_function: rocblas_gemm_ex, M: 64, N: 3, K: 2, iters: 6 }"), "64*6"},
		{"commented out", lines("# " + profiled(64, 3)), ""},
		{"block style with sorted keys", "---\n" + block + block + "...\n", "64*6"},
		{"block style without a last line break", block + strings.TrimSpace(block), "64*6"},
		{"block style cut", block + lines("- rocblas_function: rocblas_sgemm", "  M: 8", "  N: 8") + "  K: 1", "64*3 !11"},
		{"block style between other lines", "- step: 1\n" + block + lines("done", logged(8)), "64*3 8*1"},
		{"wrapped", lines("- {K: 16, M: 64, N: 32, call_count: 3,", "  rocblas_function:", "    rocblas_sgemm, transA: N}", profiled(8, 1)), "64*3 8*1"},
		{"N saved as false", lines("- {rocblas_function: rocblas_sgemm, transA: false, M: 64, false: 3, K: 2}"), "64*1"},
		{"JSON on a line", `[{"M": 64, "N": 3, "K": 2, "rocblas_function": "rocblas_sgemm"}, {"M": 8, "N": 3, "K": 2, "rocblas_function": "rocblas_sgemm"}]`, "64*1 8*1"},
		{"JSON indented", lines("[", " {", `  "rocblas_function": "rocblas_sgemm",`, `  "M": 64,`, `  "N": 3,`, `  "K": 2`, " }", "]"), "64*1"},
		{"an alias inside an entry", lines("- {rocblas_function: rocblas_sgemm, M: &m 64, N: *m, K: *m}"), "64*1"},
		{"deep nesting", lines("- {rocblas_function: rocblas_sgemm, M: " + strings.Repeat("[", 999) + strings.Repeat("]", 999) + "}"), "!1"},
	})
}

func TestLayersInOneFile(t *testing.T) {
	const traced = "rocblas_sgemm,N,N,64,32,16,1,0x1,64,0x2,16,0,0x3,64,atomics_allowed"
	a, b := logged(64), logged(8)
	checkTexts(t, []textCase{
		{"trace and bench", lines("rocblas_create_handle,atomics_allowed", traced, a, "rocblas_internal,rocblas_gemm_tensile_backend,N,N"), "64*1"},
		{"trace and profile", lines(traced, traced, profiled(64, 2)), "64*2"},
		{"a trace of another call", lines(traced, b), "64*1 8*1"},
		{"more traced than benched", lines(traced, traced, traced, a), "64*3"},
		{"bench and profile", lines(a, b, a, profiled(8, 1), profiled(64, 2)), "64*2 8*1"},
		{"a profile with more problems", lines(a, profiled(64, 1), profiled(8, 5)), "64*1 8*5"},
		{"a profile of another run", lines(a, b, profiled(64, 30), profiled(8, 1)), "64*31 8*2"},
		{"a torn line is in the profile", lines(a, a[:70]+b, profiled(64, 2), profiled(8, 1)), "64*2 8*1 !2"},
		{"an old profile has no beta", lines(strings.Replace(a, "beta 0", "beta 1", 1), strings.Replace(profiled(64, 1), "beta: 0.0, ", "", 1)), "64*1"},
		{"a typed count is no layer", lines(a+" -i 2", profiled(64, 2)), "64*4"},
	})
}

func TestLayersInAFolder(t *testing.T) {
	a := logged(64)
	for name, tc := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a pair":                {map[string]string{"b": lines(a, a), "p": lines(profiled(64, 2))}, "64*2"},
		"a pair and a long run": {map[string]string{"b": lines(a, a), "o": lines(profiled(64, 9)), "p": lines(profiled(64, 2))}, "64*11"},
		"two equal profiles":    {map[string]string{"b": lines(a, a), "o": lines(profiled(64, 2)), "p": lines(profiled(64, 2))}, "64*4"},
		"ranks and one profile": {map[string]string{"b0": lines(a), "b1": lines(a, a), "p": lines(profiled(64, 3))}, "64*3"},
	} {
		w, err := Read(t.Context(), folder(t, tc.files), gemm.Filter{})
		if err != nil || digest(w) != tc.want || len(w.Notes) == 0 {
			t.Errorf("%s: got %q, notes %q, %v; want %q and a note", name, digest(w), w.Notes, err, tc.want)
		}
	}
}
