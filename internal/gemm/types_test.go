package gemm

import (
	"slices"
	"strings"
	"testing"
)

func TestParseDType(t *testing.T) {
	for name, want := range map[string]DType{"f32_r": F32, "S": F32, "BF16_R": BF16, "z": C64, "i_r32": I32, "u8_r": "", "": ""} {
		if got, ok := ParseDType(name); got != want || ok != (want != "") {
			t.Errorf("ParseDType(%q) = %q, %t; want %q", name, got, ok, want)
		}
	}
}

func TestDTypeFacts(t *testing.T) {
	for dtype, size := range map[DType]int64{F8: 1, BF8: 1, I8: 1, F16: 2, BF16: 2, F32: 4, I32: 4, F64: 8, C32: 8, C64: 16} {
		byLetter, _ := ParseDType(dtype.Letter())
		if dtype.Size() != size || byLetter != dtype || dtype.Complex() != (dtype[len(dtype)-1] == 'c') {
			t.Errorf("%s: size %d, letter of %s, complex %t", dtype, dtype.Size(), byLetter, dtype.Complex())
		}
	}
}

// Released libraries and their tallies hold these numbers.
func TestReleasedCodesStay(t *testing.T) {
	for code, dtype := range []DType{F32, F64, F16, BF16, C32, C64, I8, I32, F8, BF8} {
		if got := dtype.Info().Code; got != code {
			t.Errorf("%s has the code %d, and was released with %d", dtype, got, code)
		}
	}
	for code, name := range []string{"", EpilogueBias} {
		if got, _ := EpilogueNamed(name); got.Code != code {
			t.Errorf("the epilogue %q has the code %d, and was released with %d", name, got.Code, code)
		}
	}
}

func TestTypeRowsAreCompleteAndDistinct(t *testing.T) {
	spellings := map[string]DType{}
	for i, row := range types {
		part := row.Real.Info()
		if row.Code != i || row.Size <= 0 || part.Real != row.Real || row.Accumulator.Info().CUDACompute == 0 || row.Roundoff != part.Roundoff ||
			(row.Roundoff == 0) != (row.MinNormal == 0) || (row.Roundoff == 0) != (row.MaxFinite == 0) || row.CatalogName == "" {
			t.Errorf("row %d is out of order or incomplete: %+v", i, row)
		}
		if slices.ContainsFunc(types[:i], func(other TypeInfo) bool {
			return other.TensileNumber == row.TensileNumber || other.CUDAType == row.CUDAType || other.CatalogName == row.CatalogName
		}) {
			t.Errorf("%s shares a number or a name with an earlier type", row.Type)
		}
		for _, word := range append(strings.Fields(row.Aliases), string(row.Type), row.Name, row.Letter) {
			if other, taken := spellings[word]; taken && other != row.Type || word == "" || word != strings.ToLower(word) {
				t.Errorf("%s is spelled %q, which is empty, in upper case, or taken by %q", row.Type, word, other)
			}
			spellings[word] = row.Type
		}
	}
}

func TestEpilogueRowsAreDistinct(t *testing.T) {
	for i, row := range epilogues {
		if row.Code != i || row.LtNumber <= 0 || slices.ContainsFunc(epilogues[:i], func(other EpilogueInfo) bool {
			return other.Name == row.Name || other.LtNumber == row.LtNumber || other.LtName == row.LtName ||
				other.Bias == row.Bias && other.Activation == row.Activation
		}) {
			t.Errorf("row %d is out of order, or repeats an earlier one: %+v", i, row)
		}
	}
}

func TestUnknownIsNeverTheFirstRow(t *testing.T) {
	for _, dtype := range []DType{"", "s", "f4_r"} {
		if info := dtype.Info(); info.Code != -1 || info.CUDAType != -1 || info.TensileNumber != -1 || dtype.Size() != 0 || dtype.Complex() || dtype.Integer() {
			t.Errorf("%q has the row %+v", dtype, info)
		}
	}
	if info, ok := EpilogueNamed("swish"); ok || info.Code != -1 {
		t.Errorf("swish has the row %+v", info)
	}
}
