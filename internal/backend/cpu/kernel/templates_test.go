package kernel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// assertInC has the compiler check each condition.
func assertInC(t *testing.T, preamble string, conditions []string) {
	t.Helper()
	source := "#include \"runtime.h\"\n#include \"strip.h\"\n" + preamble + "\n"
	for _, condition := range conditions {
		source += fmt.Sprintf("_Static_assert(%s, %q);\n", condition, condition)
	}
	tree := Templates.With(cc.NewTree(map[string][]byte{"test.c": []byte(source)}))
	if _, err := testenv.Compiler(t).Object(t.Context(), cc.Unit{Tree: tree, File: "test.c"}); err != nil {
		t.Error(err)
	}
}

// Each flag is set in one plan alone, and all other numbers differ, so no two fields can change places unseen.
func TestParamsAreInTheOrderOfTheirStruct(t *testing.T) {
	base := Plan{
		Form: Outer, VectorBits: 256, ThreadTile: [2]int{3, 4}, DepthU: 100, BlockRows: 48, BlockCols: 12,
		PackX: Fused, Threads: 5, Tasks: [3]int{6, 7, 9}, PrefetchX: 10, PrefetchY: 11,
	}
	swapped, packed, rows, alongK := base, base, base, base
	swapped.Swap = true
	packed.PackY = Packed
	rows.LoopOrder = RowsOuter
	alongK.Form = Dot
	for flag, p := range map[string]Plan{"swap": swapped, "pack_y": packed, "rows_outer": rows, "dot": alongK} {
		v := View{SumBytes: 4}
		want := map[string]int{
			flag: 1, "lanes": 8, "tile_rows": p.TileRows(v), "tile_cols": 4, "block_rows": 48, "block_cols": 12, "block_depth": 100,
			"pack_x": 2, "threads": 5, "split_rows": 6, "split_cols": 7, "split_depth": 9, "ahead_x": 10, "ahead_y": 11,
		}
		params := p.params(v)
		conditions := []string{fmt.Sprint("sizeof(struct gt_params) == 4 * ", len(params))}
		for i, value := range params {
			for name := range want {
				if want[name] == value {
					conditions = append(conditions, fmt.Sprintf("offsetof(struct gt_params, %s) == 4 * %d", name, i))
					delete(want, name)
				}
			}
		}
		if len(want) > 0 {
			t.Errorf("%v lacks %v", params, want)
		}
		assertInC(t, "", conditions)
	}
}

func TestCodesAreThoseOfC(t *testing.T) {
	code := func(p Packing) int { return slices.Index(packings, p) }
	assertInC(t, "", []string{
		fmt.Sprintf("GT_PACK_NO == %d && GT_PACK_YES == %d && GT_PACK_FUSED == %d", code(InPlace), code(Packed), code(Fused)),
		fmt.Sprintf("GT_X_PACKED == %d && GT_X_IN_PLACE == %d && GT_X_COPYING == %d", xPacked, xInPlace, xCopying),
	})
}

func TestTheAssemblyKnowsTheFieldsOfAStrip(t *testing.T) {
	fields := regexp.MustCompile(`\bS_(\w+)`).FindAllSubmatch(regexp.MustCompile(`\.irp name.*`).Find(Templates.File("outer_x86.S")), -1)
	conditions := []string{fmt.Sprint("sizeof(struct gt_strip) == 8 * ", len(fields))}
	for i, field := range fields {
		conditions = append(conditions, fmt.Sprintf("offsetof(struct gt_strip, %s) == 8 * %d", strings.ToLower(string(field[1])), i))
	}
	assertInC(t, "", conditions)
}

func TestTemplatesTakeTheServedTypesAndNoOther(t *testing.T) {
	isa, err := FindISA("")
	testenv.Must(t, err)
	g := Generator{testenv.Compiler(t), isa}
	for _, info := range gemm.Types() {
		// A complex problem gives the templates the type of its parts.
		if Refuse(testenv.Job(info.Type, "NN", 8, 8, 8).Problem) == "" && !info.Type.Complex() {
			assertInC(t, fmt.Sprintf("#define TYPE %d\n#include \"type.h\"", info.Code),
				[]string{"IS_F64 == (TYPE == GT_F64) && IS_F16 == (TYPE == GT_F16) && IS_BF16 == (TYPE == GT_BF16)"})
			continue
		}
		for _, template := range []string{"driver.c", "outer.c", "dot.c", "baked.c", "peak.c", "outer_x86.S"} {
			var code Code
			symbol := g.add(&code, template, constants{"TYPE": info.Code})
			unit := code.Units[symbol]
			unit.Flags = append(unit.Flags, "-Wfatal-errors")
			if _, err := g.Compiler.Object(t.Context(), unit); err == nil || !strings.Contains(err.Error(), "no code for this type") {
				t.Errorf("%s for %s: got %v, want a refusal", template, info.Type, err)
			}
		}
	}
}
