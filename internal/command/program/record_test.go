package program

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryFieldOfAJobReachesTheLog(t *testing.T) {
	source, err := os.ReadFile("testdata/hooks.c")
	must(t, err)
	hooks := cc.Unit{Tree: shim.Sources.With(cc.NewTree(map[string][]byte{"hooks.c": source})), File: "hooks.c"}
	var said bytes.Buffer
	path := filepath.Join(t.TempDir(), "app.log")
	must(t, Recording{Command: []string{"true"}, Output: path, Backend: registry.Auto, extraHooks: []cc.Unit{hooks}, Log: progress.New(&said)}.Run(t.Context()))

	w, err := workload.Read(t.Context(), path, gemm.Filter{})
	must(t, err)
	var got []string
	for _, j := range w.Problems {
		got = append(got, fmt.Sprint(j.ID(), " ", j.Alpha, j.AlphaImag, j.Beta, j.BetaImag, j.Calls))
	}
	for _, s := range w.Skipped {
		got = append(got, s.Reason)
	}
	want := []string{
		"bss_gemm_tn 96x64x32 batch 5 ld 33 34 97 98 stride 0 3000 7000 8000 beta other bias 0.5 0 NaN 0 2",
		"sgemm_nn_gb_xf32 8x9x10 batch 3 ld 8 10 8 8 stride 80 90 72 72 beta 1  1 0 1 0 1",
		"zgemm_cn 2x3x4 ld 4 4 2 2 stride 0 0 0 0 beta other  1 -2 0 1 1",
		"the call has an illegal argument (1 call)",
		"the epilogue is GELU (1 call)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("read\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if origin := workload.ReadOrigin(path, ""); origin.Backend != "cuda" {
		t.Errorf("the log names the back end %q", origin.Backend)
	}
	if !strings.Contains(said.String(), "1 call of 1 problem on cpu are in the log as comments") {
		t.Errorf("said %s", &said)
	}
}
