package shim

import (
	"encoding/binary"
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// printed compiles the body of a main function against problem.h and element.h, and gives what it prints.
func printed(t *testing.T, tree *cc.Tree, body string) (string, error) {
	source := "#include <stddef.h>\n#include <stdio.h>\n#include \"element.h\"\nint main(void) {\n" + body + "\n}\n"
	unit := cc.Unit{Tree: tree.With(cc.NewTree(map[string][]byte{"main.c": []byte(source)})), File: "main.c"}
	program, err := testenv.Compiler(t).Program(t.Context(), "header", []cc.Unit{unit})
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(t.Context(), program).Output()
	return string(out), err
}

func TestJobHasTheReleasedLayout(t *testing.T) {
	const released = "backend 0 a_type 4 b_type 8 c_type 12 compute_type 16 trans_a 20 trans_b 24 batch_kind 28 math_mode 32 epilogue 36 " +
		"m 40 n 48 k 56 batch 64 lda 72 ldb 80 ldc 88 ldd 96 stride_a 104 stride_b 112 stride_c 120 stride_d 128 alpha 136 beta 152 size 168"
	inC, err := printed(t, Sources, `#define SHOW(type, name) printf(#name " %zu ", offsetof(struct gt_job, name));
		GT_JOB_FIELDS(SHOW) SHOW(, alpha) SHOW(, beta) printf("size %zu", sizeof(struct gt_job));`)
	testenv.Must(t, err)
	if inC != released {
		t.Errorf("C has %s", inC)
	}
	inGo := ""
	for field := range reflect.TypeFor[Job]().Fields() {
		inGo += fmt.Sprint(strings.ToLower(field.Name), " ", field.Offset, " ")
	}
	inGo += fmt.Sprint("size ", binary.Size(Job{}))
	if inGo != strings.ReplaceAll(released, "_", "") {
		t.Errorf("Go has %s", inGo)
	}
}

func TestEnumsHaveTheReleasedNumbers(t *testing.T) {
	body := ""
	for _, names := range []string{
		"CPU CUDA", "F32 F64 F16 BF16 C32 C64 I8 I32 F8 BF8", "OP_N OP_T OP_C", "STRIDED POINTERS", "MATH_EXACT MATH_TF32", "NO_EPILOGUE BIAS",
	} {
		for code, name := range strings.Fields(names) {
			body += fmt.Sprintf("_Static_assert(GT_%s == %d, \"\");\n", name, code)
		}
	}
	_, err := printed(t, Sources, body)
	testenv.Must(t, err)
}

func TestPublicHeaderAgreesWithTheTable(t *testing.T) {
	declared, want := map[string]string{}, map[string]string{}
	for _, match := range regexp.MustCompile(`GEMMTUNE_(\w+) = (\d+)`).FindAllStringSubmatch(string(Sources.File(HeaderFile)), -1) {
		declared[strings.ToLower(match[1])] = match[2]
	}
	for _, row := range gemm.Types() {
		if code := TypeCode(row.Type); code >= 0 {
			want[row.Name] = strconv.Itoa(code)
		}
	}
	if !reflect.DeepEqual(declared, want) {
		t.Errorf("%s declares %v, and the table has %v", HeaderFile, declared, want)
	}
}

func TestNewRowsReachC(t *testing.T) {
	types, epilogues := gemm.Types(), gemm.Epilogues()
	types = append(types, gemm.TypeInfo{Type: gemm.F16, Name: "made_up", Code: len(types), Size: 3, Real: gemm.F16, Accumulator: gemm.F64, Roundoff: 0x1p-53, CUDAType: 99})
	epilogues = append(epilogues, gemm.EpilogueInfo{Name: "swish_bias", Code: len(epilogues), Bias: true, Activation: "swish", LtNumber: 77})
	got, err := printed(t, withProblemHeader(Sources, types, epilogues), `
		struct gt_type_info t = gt_types[GT_MADE_UP];
		struct gt_epilogue_info e = gt_epilogues[GT_SWISH_BIAS];
		printf("%d %d %d %d %a; ", GT_TYPE_COUNT - GT_MADE_UP, t.bytes, t.accumulator == GT_F64, t.cuda_type, t.roundoff);
		printf("%d %d %d %d", GT_EPILOGUE_COUNT - GT_SWISH_BIAS, e.has_bias, e.has_activation, e.lt_number);`)
	if want := "1 3 1 99 0x1p-53; 1 1 1 77"; got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}

	types[len(types)-1].Public = true
	if _, err := printed(t, withProblemHeader(Sources, types, epilogues), ""); err == nil {
		t.Error("a public type that gemmtune.h lacks was compiled")
	}
}

func TestJobsDecodeToTheirProblems(t *testing.T) {
	for _, row := range gemm.Types() {
		for _, epilogue := range gemm.Epilogues() {
			p := gemm.Problem{
				Kind: gemm.Kind{AType: row.Type, BType: gemm.F16, CType: gemm.F64, ComputeType: row.Accumulator,
					TransA: gemm.Trans, TransB: gemm.ConjTrans, Pointers: true, MathMode: gemm.MathXF32},
				M: 1, N: 2, K: 3, Batch: 4, LDA: 5, LDB: 6, LDC: 7, LDD: 8, StrideA: 9, StrideB: 10, StrideC: 11, StrideD: 12,
				BetaClass: gemm.BetaZero, Epilogue: epilogue.Name,
			}
			j := JobOf("cuda", p)
			if got, err := j.Problem(); got != p || j.BackendName() != "cuda" {
				t.Errorf("%s came back as %s on %q, %v", p.ID(), got.ID(), j.BackendName(), err)
			}
		}
	}
}

func TestWhatHasNoCodeIsRefused(t *testing.T) {
	for name, change := range map[string]func(*gemm.Problem){
		"type":      func(p *gemm.Problem) { p.BType = "f4_r" },
		"epilogue":  func(p *gemm.Problem) { p.Epilogue = "swish" },
		"math mode": func(p *gemm.Problem) { p.MathMode = "fast" },
	} {
		p := testenv.Job(gemm.F32, "NN", 1, 1, 1).Problem
		change(&p)
		if got, err := JobOf("cpu", p).Problem(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("an unknown %s came back as %s, %v", name, got.ID(), err)
		}
	}
}

// element.h has a conversion for each type, which a new public type must join.
func TestPublicTypesHaveConversions(t *testing.T) {
	wrong, err := printed(t, Sources, `for (int type = 0; type < GT_TYPE_COUNT; type++) {
		if (!gt_types[type].is_public) continue;
		const double values[] = {gt_types[type].min_normal, gt_types[type].max_finite, 1 + 2 * gt_types[type].roundoff, 1 + gt_types[type].roundoff / 2};
		double stored[4];
		for (int i = 0; i < 4; i++) gt_set(type, stored, i, values[i]);
		for (int i = 0; i < 4; i++)
			if (gt_get(type, (char *)stored + i * gt_size(type), 0) != (i < 3 ? values[i] : 1)) printf("type %d, value %a; ", type, values[i]);
	}`)
	if err != nil || wrong != "" {
		t.Error(wrong, err)
	}
}

func TestBuildRefusesWhatNoEntryPointTakes(t *testing.T) {
	biased := testenv.Job(gemm.F32, "NN", 1, 1, 1).Problem
	biased.Epilogue = gemm.EpilogueBias
	for _, p := range []gemm.Problem{biased, testenv.Job("f4_r", "NN", 1, 1, 1).Problem} {
		if _, err := Build(t.Context(), cc.Compiler{}, Table{Entries: []Entry{{Problem: p}}}, nil); err == nil || !strings.Contains(err.Error(), "no entry point") {
			t.Errorf("%s gave %v", p.ID(), err)
		}
	}
}
