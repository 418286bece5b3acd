package workload

import (
	"cmp"
	"strings"

	"gemmtune/internal/gemm"
)

// typeWords are what other libraries, and people, call the types. Each is in lower case.
var typeWords = func() map[string]gemm.DType {
	byWord := map[string]gemm.DType{}
	for _, t := range gemm.Types() {
		for word := range strings.FieldsSeq(t.Name + " " + t.Aliases) {
			byWord[word] = t.Type
		}
	}
	return byWord
}()

// epilogueNames lists the epilogues for a message.
var epilogueNames = func() string {
	var names []string
	for _, e := range gemm.Epilogues()[1:] {
		names = append(names, e.Name)
	}
	return strings.Join(names, ", ")
}()

func typeNamed(word string) (gemm.DType, bool) {
	word = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(word), "cuda_"), "torch.")
	if t, ok := typeWords[word]; ok {
		return t, true
	}
	return gemm.ParseDType(word)
}

// roundedInputs are hipBLASLt's compute types that sum in f32 after rounding the inputs, in the words of its bench lines,
// profile and trace. Some releases log them for inputs that have that type already.
var roundedInputs = map[string]gemm.DType{
	"f32_bf16_r": gemm.BF16, "f32_fast_bf16_r": gemm.BF16, "32f_16bf": gemm.BF16,
	"f32_f16_r": gemm.F16, "f32_fast_f16_r": gemm.F16, "32f_16f": gemm.F16,
}

// foreignCall is call for the arguments of a library other than rocBLAS, or of a sheet. They have no function, their
// types go by any name, and sums are kept in 32 bits unless the compute type says otherwise.
func (a *arguments) foreignCall() call {
	if a.on(argBatchMode) {
		a.values[argFunction] = anyPointers
	}
	a.assume(anyStrided, argFunction)
	compute := strings.TrimSuffix(strings.ToLower(a.values[argComputeType]), "_pedantic")
	compute = strings.TrimPrefix(strings.TrimPrefix(compute, "cublas_"), "compute_")
	a.values[argComputeType] = compute
	for _, arg := range []argument{argPrecision, argAType, argBType, argCType, argDType, argComputeType} {
		switch strings.ToLower(a.values[arg]) {
		case "tf32", "x", "xf32", "xf32_r", "32xf", "32f_fast_tf32":
			a.values[arg] = string(gemm.F32)
			a.values[argMathMode] = "1"
		}
		if t, ok := typeNamed(a.values[arg]); ok {
			a.values[arg] = string(t)
		}
	}
	in := gemm.DType(cmp.Or(a.values[argAType], a.values[argPrecision], string(gemm.F32)))
	sum, out := in.Info().Accumulator, in
	if in.Integer() {
		out = sum
	}
	switch rounded := roundedInputs[compute]; {
	case rounded != "":
		a.values[argComputeType] = string(gemm.F32)
		changed := func(t gemm.DType) bool { return t != rounded && !isFloat8(t) }
		if changed(in) || changed(a.dtype(argBType, in)) {
			a.fail("compute_type %s rounds the inputs to %s, and such calls are not tuned", compute, rounded)
		}
	case in.Complex() && a.values[argComputeType] == string(in.Info().Real): // cuBLAS names the precision alone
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
