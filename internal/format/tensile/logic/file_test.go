package logic

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	// A seed on the command line still wins, since flags are parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestBadFilesAreNamedWithTheirLine(t *testing.T) {
	one := []string{"Name: a"}
	for want, text := range map[string]string{
		"logic.yaml:1: not Tensile library logic": "GlobalParameters: {}\n",
		"logic.yaml:8: the file ends after 8":     strings.TrimSuffix(sample{}.String(), "- null\n"),
		"logic.yaml:8: a row must be":             sample{solutions: one, rows: []string{"[8, eight, 1, 8], [0, 1]"}}.String(),
		"logic.yaml:8: the speed of [8, 8, 1, 8]": sample{solutions: one, rows: []string{"[8, 8, 1, 8], [0, nan]"}}.String(),
		"names solution 1, but the file has 1":    sample{solutions: one, rows: []string{"[8, 8, 1, 8], [1, 1]"}}.String(),
		"logic.yaml:3: CUCount":                   sample{architecture: "{Architecture: gfx90a, CUCount: many}"}.String(),
		"logic.yaml:5: the problem type has no":   sample{problemType: "{Batched: true}"}.String(),
		"logic.yaml:5: OperationType":             sample{problemType: "{DataType: 0, OperationType: gemm}"}.String(),
		"logic.yaml:5: Cij_Aik_Bjk_qB is no GEMM": sample{architecture: "sm_90", problemType: "{DataType: q}"}.String(),
		"logic.yaml:6: a second SolutionIndex":    sample{solutions: []string{"SolutionIndex: 0"}}.String(),
		"logic.yaml:10: tile selection names":     sample{tail: "- null\n- {TileSelectionIndices: [0]}\n"}.String(),
	} {
		_, err := Parse("logic.yaml", []byte(text))
		wantInputError(t, err, want)
	}
}

func TestRowWithUnknownEpilogueIsRefused(t *testing.T) {
	const row = "[8, 8, 1, 8], [0, 1], {Beta: 0, Epilogue: swirl, Low: [8, 8, 8], High: [8, 8, 8]}"
	f := parse(t, sample{architecture: "sm_90", solutions: []string{"Name: a"}, rows: []string{row}}.String())
	if _, err := f.Rows[0].Range(f.Type.Kind); err == nil || !strings.Contains(err.Error(), `the Epilogue "swirl" is unknown`) {
		t.Errorf("got %v", err)
	}
}

func TestProblemTypeNames(t *testing.T) {
	for keys, want := range map[string]string{
		"DataType: 0": "Cijk_Ailk_Bjlk_SB sgemm_nt",
		"DataType: 4, HighPrecisionAccumulate: true, StridedBatched: false":         "Cijk_Ailk_Bjlk_HHS_BH_GB hhs_gemm_nt_gb",
		"DataType: 3, TransposeA: true, ComplexConjugateA: true, TransposeB: false": "Cijk_AlikC_Bljk_ZB zgemm_cn",
		"DataType: 0, F32XdlMathOp: 9":                                              "Cijk_Ailk_Bjlk_SB_MX sgemm_nt_xf32",
		"DataType: 8, DestDataType: 6, HighPrecisionAccumulate: true":               "Cijk_Ailk_Bjlk_I8II_BH i8ii_gemm_nt",
	} {
		p := parse(t, sample{problemType: "{Batched: true, " + keys + "}"}.String()).Type
		if got := p.Name + " " + p.Kind.Name(); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestBothFormsHaveOneIdentity(t *testing.T) {
	list := sample{architecture: "{Architecture: gfx942, CUCount: 80, IsAPU: 0}", tail: "- null\n- null\n- CUEfficiency\n- Fp16AltImpl\n- Equality\n"}
	root := writeTree(t, map[string]string{"list.yaml": list.String(), "dict.yaml": "ArchitectureName: gfx942\nCUCount: 80\nIsAPU: false\n" +
		"LibraryType: Matching\nLibrary: {distance: Equality, table: [[[8, 8, 1, 8], [0, 5]]]}\nProblemType: " + sgemmNN +
		"\nSolutions:\n" + strings.Repeat("- {Name: a, ProblemType: derive}\n", 9) + "PerfMetric: CUEfficiency\nFp16AltImpl: true\n"})
	for _, name := range []string{"list.yaml", "dict.yaml"} {
		h := must(ReadHeader(filepath.Join(root, name)))(t)
		if want := "gfx942 (80 CUs, discrete), Cijk_Ailk_Bljk_SB, CUEfficiency, Equality"; h.String() != want || !h.AltImpl {
			t.Errorf("%s is for %+v, want %s", name, h, want)
		}
	}
	f := parse(t, list.String())
	must(f.Merge(must(Read(filepath.Join(root, "dict.yaml")))(t), MergeOptions{}))(t)
	if got := string(must(f.Bytes())(t)); !strings.Contains(got, "{Name: a, ProblemType: "+sgemmNN) {
		t.Errorf("a solution in the list form spells its problem type out:\n%s", got)
	}
}

func TestDecisionTreeHasNoSizesToEdit(t *testing.T) {
	const tree = "ArchitectureName: gfx90a\nProblemType: " + sgemmNN + "\nSolutions: [{Name: a}]\nLibraryType: DecisionTree\nLibrary: []\n"
	f := parse(t, tree)
	_, err := f.Merge(parse(t, tree+"# other\n"), MergeOptions{})
	wantInputError(t, err, "DecisionTree library has no table")
	_, err = f.Remove([]Size{{8, 8, 1, 8}})
	wantInputError(t, err, "DecisionTree library has no table")
}
