package workload

import (
	"cmp"
	"strings"

	"gemmtune/internal/gemm"
)

var (
	// hipBLASLtBench is the command that HIPBLASLT_LOG_MASK=32 writes for every call.
	hipBLASLtBench = format{find: func(text string) (int, int) { return findCommand(text, "hipblaslt-bench") }, parse: parseHipBLASLtBench}
	// hipBLASLtProfile is an entry of the list that HIPBLASLT_LOG_MASK=64 writes at exit.
	hipBLASLtProfile = format{find: findMatmul, parse: parseProfile}
)

const (
	matmul          = "matmul"
	matmulMarker    = "function: " + matmul
	hipBLASLtCaveat = "a tuned rocBLAS does not change calls that go to hipBLASLt; for PyTorch set TORCH_BLAS_PREFER_HIPBLASLT=0"
)

func findMatmul(text string) (start, markerEnd int) {
	i := strings.Index(text, matmul)
	if i < 0 {
		return -1, -1
	}
	key, isValue := strings.CutSuffix(strings.TrimRight(text[:i], `"' `), ":")
	key = strings.TrimRight(key, `"' `)
	if !isValue || !strings.HasSuffix(key, "function") {
		return -1, -1
	}
	return strings.LastIndexByte(key, '{'), i + len(matmul)
}

func parseHipBLASLtBench(text string) call {
	words, ended, err := shellWords(text, "hipblaslt-bench")
	if err != nil {
		return call{reason: reasonQuote}
	}
	var a arguments
	for i, word := range words {
		if !isFlag(word) {
			continue
		}
		name, value, attached := strings.Cut(strings.TrimLeft(word, "-"), "=")
		arg := argumentNamed(name)
		if !attached && i+1 < len(words) && !isFlag(words[i+1]) {
			value = words[i+1]
		} else if !attached && arg >= argBias && arg <= argGrouped {
			value = "true"
		}
		a.set(arg, value)
	}
	if !a.has(argM) && !a.has(argN) && a.reason == "" {
		return call{} // such as hipblaslt-bench --yaml FILE
	}
	extent := short
	switch {
	case ended:
		extent = closed
	case a.has(argComputeType):
		extent = full
	case strings.Contains(text, "--api_method c -m "): // a logged command starts so
		extent = unclosed
	}
	c := a.matmulCall()
	c.extent = extent
	if a.integer(argIters, 0) == 0 && !a.has(argCallCount) {
		c.layer = benchLayer
	}
	return c
}

// matmulCall is call for hipBLASLt's arguments.
func (a *arguments) matmulCall() call {
	on := func(arg argument) bool {
		value := strings.ToLower(a.values[arg])
		return value != "" && value != "false" && value != "0" && value != "none"
	}
	activation := ""
	if on(argActivation) {
		activation = strings.ToLower(a.values[argActivation])
	}
	epilogue, known := gemm.FindEpilogue(func(e gemm.EpilogueInfo) bool { return e.Bias == on(argBias) && e.Activation == activation })
	a.values[argEpilogue] = cmp.Or(epilogue.Name, a.values[argEpilogue])
	for _, arg := range []argument{argActivation, argUseE, argGradient, argGrouped} {
		if on(arg) && (arg != argActivation || !known) {
			a.fail("%s is %.40q, and such calls are not tuned", spellings[arg][0], a.values[arg])
		}
	}
	a.values[argFunction] = anyStrided
	if on(argBatchMode) {
		a.values[argFunction] = anyPointers
	}
	a.assume(string(gemm.F16), argPrecision)
	a.values[argComputeType] = strings.TrimPrefix(a.values[argComputeType], "c_")
	c := a.foreignCall()
	c.caveat = hipBLASLtCaveat
	return c
}
