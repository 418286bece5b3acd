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
passed on: a grouped batch, or one that mixes strides and pointers
2 passed on: alpha and beta in device memory
5 passed on: a transposed C
15 passed on: an SM count target
17 passed on: a scale factor for only one of A and B, or a scale mode without any
18 passed on: a scale factor for only one of A and B, or a scale mode without any
19 passed on: a scale factor for C
20 passed on: a scale factor for D
21 passed on: an output of D's largest magnitude (amax)
25 passed on: scale factors or fast accumulation without 8-bit floats
29 passed on: atomic synchronization with another kernel
30 passed on: atomic synchronization with another kernel
31 passed on: scale factors for blocks, or of two kinds
32 passed on: scale factors for blocks, or of two kinds
33 passed on: scale factors for the blocks of C
34 passed on: scale factors for the blocks of D
36 passed on: an output of D's scale factors
37 passed on: an output of D's scale factors
38 passed on: settings for floating-point emulation
39 passed on: an alpha or beta for each member of a batch
40 passed on: an alpha or beta for each member of a batch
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
