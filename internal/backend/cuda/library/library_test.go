package library

import (
	_ "embed"
	"os/exec"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

//go:embed testdata/codes.c
var codesSource []byte

func TestUnknownCodesGoToTheVendor(t *testing.T) {
	tree := sources.With(cc.NewTree(map[string][]byte{"codes.c": codesSource}))
	program, err := testenv.Compiler(t).Program(t.Context(), "codes", launch.Units(tree, "codes.c", "describe.c", "intercept.c", "lt.c"))
	testenv.Must(t, err)
	out, err := exec.CommandContext(t.Context(), program).CombinedOutput()
	const want = `served: type 0, epilogue 0
served: type 8, epilogue 1
passed on: a data type that a log has no name for
passed on: an epilogue that is not tuned
passed on: a pedantic, emulated or down-converting compute type
described: 1 0 0
unknown: -1 0 -1
`
	if err != nil || string(out) != want {
		t.Errorf("%v; the program said\n%swant\n%s", err, out, want)
	}
}

func TestNoEntryHasAnUnknownCode(t *testing.T) {
	swish := testenv.Job(gemm.F32, "NN", 8, 8, 8).Problem
	swish.Epilogue = "swish"
	for word, p := range map[string]gemm.Problem{"epilogue": swish, "type": testenv.Job("f4_r", "NN", 8, 8, 8).Problem} {
		plans := Table{Exact: native.Logic[kernel.Plan]{p.Kind: {p: {}}}}
		if _, err := (Builder{}).Build(t.Context(), plans); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("an unknown %s gave %v", word, err)
		}
	}
}
