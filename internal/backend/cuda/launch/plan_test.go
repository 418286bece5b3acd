package launch

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// runC runs statements that are linked with launch.c. They need no GPU.
func runC(t *testing.T, statements string) {
	t.Helper()
	source := "#include <assert.h>\n#include \"launch.h\"\nint main(void) {\n" + statements + "}\n"
	tree := Sources.With(cc.NewTree(map[string][]byte{"test.c": []byte(source)}))
	program, err := testenv.Compiler(t).Program(t.Context(), "test", Units(tree, "test.c", "launch.c", "wgmma.c", "describe.c", "find.c"), shim.LinkFlags...)
	testenv.Must(t, err)
	if output, err := exec.CommandContext(t.Context(), program).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestNumbersAreInTheOrderOfTheirStruct(t *testing.T) {
	// Only A is padded, and no two other numbers of a group are alike.
	problem := testenv.Job(gemm.F32, "NN", 1002, 512, 4096).Problem
	problem.LDA = 1003
	for overlap, code := range map[kernel.Overlap]string{kernel.NoOverlap: "NONE", kernel.Late: "LATE", kernel.Early: "EARLY"} {
		plan := kernel.Plan{
			Family: kernel.MMA, Pad: true,
			Kernel: kernel.Tiling{TileM: 2, TileN: 3, GroupM: 2, GroupN: 2, GroupK: 1, Steps: 4, Stages: 2, SplitK: 5, Overlap: overlap, Prefetch: 3},
			Lt:     kernel.Algorithm{ID: 21, Tile: 22, SplitK: 23, Reduction: 24, Swizzle: 25, Custom: 26, Stages: 27, Inner: 28, Cluster: 29},
		}
		numbers := plan.Numbers(problem)
		runC(t, fmt.Sprintf(`
			struct gt_cuda_plan p = {%s};
			assert(sizeof p == %d * sizeof(int));
			assert(p.pad_a == 1 && p.pad_b == 0 && p.alignment[0] == 4 && p.alignment[1] == 16 && p.alignment[2] == 8);
			assert(p.block_m == 64 && p.block_n == 48 && p.block_k == 32 && p.threads == 128 && gt_shared_bytes(&p, 4096) == %d);
			assert(p.split_k == 5 && p.overlap == GT_OVERLAP_%s && p.prefetch_k == 96);
			assert(p.lt[CONFIG_ID] == 21 && p.lt[CONFIG_TILE] == 22 && p.lt[CONFIG_SPLIT_K] == 23 && p.lt[CONFIG_REDUCTION] == 24);
			assert(p.lt[CONFIG_SWIZZLE] == 25 && p.lt[CONFIG_CUSTOM] == 26 && p.lt[CONFIG_STAGES] == 27);
			assert(p.lt[CONFIG_INNER] == 28 && p.lt[CONFIG_CLUSTER] == 29);
		`, strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", "), len(numbers), plan.Layout(problem).Shared, code))
	}
}

func TestOurKernelsAreLaunchedOnlyForWhatTheyOffer(t *testing.T) {
	var statements strings.Builder
	expect := func(in, out, epilogue int, served bool) {
		fmt.Fprintf(&statements, "assert(!gt_prepare(&(struct gt_solution){.plan.threads = 32, "+
			".given = {.a_type = %d, .b_type = %[1]d, .c_type = %d, .epilogue = %d}}, NULL) == %d);\n", in, out, epilogue, intmath.BoolToInt(served))
	}
	for _, info := range gemm.Types() {
		for _, epilogue := range gemm.Epilogues() {
			p := testenv.Job(info.Type, "NN", 8, 8, 8).Problem
			p.ComputeType, p.Epilogue = info.Accumulator, epilogue.Name
			served := kernel.Offers(kernel.FMA, p, gpu.GPU{})
			expect(info.Code, gemm.F32.Info().Code, epilogue.Code, served)
			expect(gemm.F32.Info().Code, info.Code, epilogue.Code, served)
		}
	}
	expect(-1, 0, 0, false)
	expect(0, len(gemm.Types()), 0, false)
	expect(0, 0, len(gemm.Epilogues()), false)
	runC(t, statements.String())
}
