package gemm

import (
	"math"
	"slices"
	"strings"
)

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

// TypeInfo is a row of the table of types. Package shim generates C's copy of the table.
type TypeInfo struct {
	Type DType
	// Name is the short name. In C the type is GT_ and the name in upper case.
	Name string
	// Letter is the s of sgemm, and Tensile's letter in lower case.
	Letter string
	// Code is the type's number in C. Released libraries hold it, so it never changes.
	Code int
	// Public is set where gemmtune.h has the type, under the same number.
	Public bool
	Size   int64
	// Real is the type of each part of a complex element. Accumulator is the usual type of a sum of products.
	Real, Accumulator DType
	// Roundoff is the largest relative error of one rounding. Integers have 0 for all three.
	Roundoff, MinNormal, MaxFinite float64
	// Tensile's logic files have a number and a name for the type, and its catalogs another name.
	TensileNumber            int
	TensileName, CatalogName string
	// CUDAType is the cudaDataType. CUDACompute is the cublasComputeType_t that sums in this type, or 0.
	CUDAType, CUDACompute int
	// Aliases are what logs and people also call the type, in lower case and with spaces between them.
	Aliases string
}

// The ranges of the 8-bit floats are those of OCP's e4m3 and e5m2.
var types = []TypeInfo{{
	Type: F32, Name: "f32", Letter: "s", Code: 0, Public: true, Size: 4, Real: F32, Accumulator: F32,
	Roundoff: 0x1p-24, MinNormal: 0x1p-126, MaxFinite: math.MaxFloat32,
	TensileNumber: 0, TensileName: "single", CatalogName: "Float", CUDAType: 0, CUDACompute: 68,
	Aliases: "fp32 float float32 single sgemm r_32f 32f",
}, {
	Type: F64, Name: "f64", Letter: "d", Code: 1, Public: true, Size: 8, Real: F64, Accumulator: F64,
	Roundoff: 0x1p-53, MinNormal: 0x1p-1022, MaxFinite: math.MaxFloat64,
	TensileNumber: 1, TensileName: "double", CatalogName: "Double", CUDAType: 1, CUDACompute: 70,
	Aliases: "fp64 double float64 dgemm r_64f 64f",
}, {
	Type: F16, Name: "f16", Letter: "h", Code: 2, Public: true, Size: 2, Real: F16, Accumulator: F32,
	Roundoff: 0x1p-11, MinNormal: 0x1p-14, MaxFinite: 65504,
	TensileNumber: 4, TensileName: "half", CatalogName: "Half", CUDAType: 2, CUDACompute: 64,
	Aliases: "fp16 half float16 hgemm r_16f 16f",
}, {
	Type: BF16, Name: "bf16", Letter: "b", Code: 3, Public: true, Size: 2, Real: BF16, Accumulator: F32,
	Roundoff: 0x1p-8, MinNormal: 0x1p-126, MaxFinite: 0x1.fep127,
	TensileNumber: 7, TensileName: "bfloat16", CatalogName: "BFloat16", CUDAType: 14,
	Aliases: "bfloat16 r_16bf r_16b",
}, {
	Type: C32, Name: "c32", Letter: "c", Code: 4, Size: 8, Real: F32, Accumulator: C32,
	Roundoff: 0x1p-24, MinNormal: 0x1p-126, MaxFinite: math.MaxFloat32,
	TensileNumber: 2, TensileName: "complexSingle", CatalogName: "ComplexFloat", CUDAType: 4, CUDACompute: 68,
	Aliases: "complex64 cfloat cgemm c_32f c10::complex<float>",
}, {
	Type: C64, Name: "c64", Letter: "z", Code: 5, Size: 16, Real: F64, Accumulator: C64,
	Roundoff: 0x1p-53, MinNormal: 0x1p-1022, MaxFinite: math.MaxFloat64,
	TensileNumber: 3, TensileName: "complexDouble", CatalogName: "ComplexDouble", CUDAType: 5, CUDACompute: 70,
	Aliases: "complex128 cdouble zgemm c_64f c10::complex<double>",
}, {
	Type: I8, Name: "i8", Letter: "i8", Code: 6, Size: 1, Real: I8, Accumulator: I32,
	TensileNumber: 8, TensileName: "int8", CatalogName: "Int8", CUDAType: 3,
	Aliases: "int8 r_8i",
}, {
	Type: I32, Name: "i32", Letter: "i", Code: 7, Size: 4, Real: I32, Accumulator: I32,
	TensileNumber: 6, TensileName: "int32", CatalogName: "Int32", CUDAType: 10, CUDACompute: 72,
	Aliases: "int32 r_32i 32i",
}, {
	Type: F8, Name: "f8", Letter: "f8", Code: 8, Size: 1, Real: F8, Accumulator: F32,
	Roundoff: 0x1p-4, MinNormal: 0x1p-6, MaxFinite: 448,
	TensileNumber: 10, TensileName: "float8", CatalogName: "Float8", CUDAType: 28,
	Aliases: "fp8 f8_fnuz_r r_8f_e4m3 r_8f_e4m3_fnuz float8_e4m3fn float8_e4m3fnuz",
}, {
	Type: BF8, Name: "bf8", Letter: "b8", Code: 9, Size: 1, Real: BF8, Accumulator: F32,
	Roundoff: 0x1p-3, MinNormal: 0x1p-14, MaxFinite: 57344,
	TensileNumber: 11, TensileName: "bfloat8", CatalogName: "BFloat8", CUDAType: 29,
	Aliases: "bf8_fnuz_r r_8f_e5m2 r_8f_e5m2_fnuz float8_e5m2 float8_e5m2fnuz",
}}

// unknownType has no number that could be taken for that of f32.
var unknownType = TypeInfo{Code: -1, TensileNumber: -1, CUDAType: -1}

// typesByName finds a row by its type's rocBLAS name or its letter.
var typesByName = func() map[string]*TypeInfo {
	byName := map[string]*TypeInfo{}
	for i, t := range types {
		byName[string(t.Type)] = &types[i]
		byName[t.Letter] = &types[i]
	}
	byName["i_r32"] = byName[string(I32)] // rocBLAS has logged int32 under this typo since ROCm 5.7.
	return byName
}()

// Types is the table of types, in the order of their codes.
func Types() []TypeInfo { return slices.Clone(types) }

// ParseDType reads a rocBLAS name or Tensile's letter for a type, in any letter case.
func ParseDType(name string) (DType, bool) {
	if info, ok := typesByName[strings.ToLower(name)]; ok {
		return info.Type, true
	}
	return "", false
}

func (t DType) row() *TypeInfo {
	if info, ok := typesByName[string(t)]; ok && info.Type == t {
		return info
	}
	return &unknownType
}

// Info is the type's row. That of an unknown type is empty, with -1 for its numbers.
func (t DType) Info() TypeInfo { return *t.row() }

// Size is the number of bytes in one element.
func (t DType) Size() int64 { return t.row().Size }

// Letter is the s of sgemm.
func (t DType) Letter() string { return t.row().Letter }

// Complex reports whether an element has an imaginary part.
func (t DType) Complex() bool { return t.row().Real != t.row().Type }

// Integer reports whether the type holds whole numbers, whose sums are exact.
func (t DType) Integer() bool { return t.Size() > 0 && t.row().Roundoff == 0 }

// Float8 reports whether the type is one of the 8-bit floats.
func (t DType) Float8() bool { return t == F8 || t == BF8 }
