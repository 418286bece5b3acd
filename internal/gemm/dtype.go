package gemm

import "strings"

// DType is an element type, by its rocBLAS name.
type DType string

// The types that some GEMM takes.
const (
	F16  DType = "f16_r"
	BF16 DType = "bf16_r"
	F32  DType = "f32_r"
	F64  DType = "f64_r"
	C32  DType = "f32_c"
	C64  DType = "f64_c"
	I8   DType = "i8_r"
	I32  DType = "i32_r"
	F8   DType = "f8_r"
	BF8  DType = "bf8_r"
)

var dtypes = map[DType]struct {
	size   int64
	letter string
}{
	F16: {2, "h"}, BF16: {2, "b"}, F32: {4, "s"}, F64: {8, "d"}, C32: {8, "c"}, C64: {16, "z"},
	I8: {1, "i8"}, I32: {4, "i"}, F8: {1, "f8"}, BF8: {1, "b8"},
}

var dtypesByName = func() map[string]DType {
	byName := map[string]DType{}
	for t, facts := range dtypes {
		byName[string(t)], byName[facts.letter] = t, t
	}
	return byName
}()

// ParseDType reads a rocBLAS name or Tensile's letter for a type, in any letter case.
func ParseDType(name string) (DType, bool) {
	name = strings.ToLower(name)
	if name == "i_r32" { // rocBLAS has logged int32 under this typo since ROCm 5.7.
		return I32, true
	}
	t, ok := dtypesByName[name]
	return t, ok
}

// Size is the number of bytes in one element.
func (t DType) Size() int64 { return dtypes[t].size }

// Letter is the short name, in lower case: the s of sgemm.
func (t DType) Letter() string { return dtypes[t].letter }

// Complex reports whether an element has an imaginary part.
func (t DType) Complex() bool { return t == C32 || t == C64 }
