package gemm

import "testing"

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
