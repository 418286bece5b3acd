package workload

import (
	"cmp"
	"strings"

	"gemmtune/internal/gemm"
)

// typeWords are what other libraries, and people, call the types. Each is in lower case.
var typeWords = func() map[string]gemm.DType {
	byWord := map[string]gemm.DType{}
	for t, words := range map[gemm.DType]string{
		gemm.F16:  "f16 fp16 half float16 hgemm r_16f 16f",
		gemm.BF16: "bf16 bfloat16 r_16bf r_16b",
		gemm.F32:  "f32 fp32 float float32 single sgemm r_32f 32f",
		gemm.F64:  "f64 fp64 double float64 dgemm r_64f 64f",
		gemm.C32:  "c32 complex64 cfloat cgemm c_32f c10::complex<float>",
		gemm.C64:  "c64 complex128 cdouble zgemm c_64f c10::complex<double>",
		gemm.I8:   "int8 r_8i",
		gemm.I32:  "i32 int32 r_32i 32i",
		gemm.F8:   "fp8 f8_fnuz_r r_8f_e4m3 r_8f_e4m3_fnuz float8_e4m3fn float8_e4m3fnuz",
		gemm.BF8:  "bf8 bf8_fnuz_r r_8f_e5m2 r_8f_e5m2_fnuz float8_e5m2 float8_e5m2fnuz",
	} {
		for word := range strings.FieldsSeq(words) {
			byWord[word] = t
		}
	}
	return byWord
}()

func typeNamed(word string) (gemm.DType, bool) {
	word = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(word), "cuda_"), "torch.")
	if t, ok := typeWords[word]; ok {
		return t, true
	}
	return gemm.ParseDType(word)
}

// foreignCall is call for the arguments of a library other than rocBLAS, or of a sheet. They have no function, their
// types go by any name, and sums are kept in 32 bits unless the compute type says otherwise.
func (a *arguments) foreignCall() call {
	a.assume(anyStrided, argFunction)
	compute := strings.TrimSuffix(strings.ToLower(a.values[argComputeType]), "_pedantic")
	compute = strings.TrimPrefix(strings.TrimPrefix(compute, "cublas_"), "compute_")
	a.values[argComputeType] = compute
	for _, arg := range []argument{argPrecision, argAType, argBType, argCType, argDType, argComputeType} {
		switch strings.ToLower(a.values[arg]) {
		case "tf32", "xf32", "xf32_r", "32xf", "32f_fast_tf32":
			a.values[arg], a.values[argMathMode] = string(gemm.F32), "1"
		}
		if t, ok := typeNamed(a.values[arg]); ok {
			a.values[arg] = string(t)
		}
	}
	in := gemm.DType(cmp.Or(a.values[argAType], a.values[argPrecision], string(gemm.F32)))
	sum, out := in, in
	switch {
	case in == gemm.I8:
		sum, out = gemm.I32, gemm.I32
	case in.Size() <= 2:
		sum = gemm.F32
	}
	switch given := gemm.DType(a.values[argComputeType]); {
	case in.Complex() && given.Size()*2 == in.Size(): // cuBLAS names the precision alone
		a.values[argComputeType] = string(in)
	case in.Size() == 2 && strings.HasPrefix(compute, "32f_fast_16"): // there is nothing left to round
		a.values[argComputeType] = string(gemm.F32)
	}
	a.assume(string(in), argAType, argBType)
	a.assume(cmp.Or(a.values[argDType], string(out)), argCType)
	a.assume(string(sum), argComputeType)
	return a.call()
}

// scalarsUnknown is the caveat of a log that does not show beta.
func scalarsUnknown(log string) string {
	return log + " does not show alpha and beta, so they are taken as 1 and 0; `gemmtune record` sees them"
}
