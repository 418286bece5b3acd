package workload

import (
	"fmt"
	"regexp"
	"strings"

	"gemmtune/internal/gemm"
)

var (
	// hipBLASLtBench is the command that HIPBLASLT_LOG_MASK=32 writes for every call.
	hipBLASLtBench = format{find: func(text string) (int, int) { return findCommand(text, hipBLASLtProgram) }, parse: parseHipBLASLtBench}
	// hipBLASLtProfile is an entry of the list that HIPBLASLT_LOG_MASK=64 writes at exit.
	hipBLASLtProfile = format{find: findMatmul, parse: parseProfile}
)

const (
	hipBLASLtProgram = "hipblaslt-bench"
	matmul           = "matmul"
	matmulMarker     = "function: " + matmul
)

// hipBLASLtOrder has the arguments that every release logs, in their order.
var hipBLASLtOrder = []argument{argM, argN, argK, argLDA, argLDB, argLDC, argLDD, argStrideA, argStrideB, argStrideC, argStrideD,
	argAlpha, argBeta, argTransA, argTransB, argBatch, argAType, argBType, argCType, argDType, argComputeType}

var (
	// startsAsLogged is how the library starts a line from ROCm 6.3 on.
	startsAsLogged = regexp.MustCompile(`^\S+ +--api_method `)
	// echoedIters ends a logged line. The library writes a line for each call, and these only echo its settings.
	echoedIters = regexp.MustCompile(` --cold_iters +\d+ +--iters +\d+ *($|[^ \d-])`)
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
	cmd, err := readCommand(text, hipBLASLtProgram)
	if err != nil {
		return call{reason: reasonQuote}
	}
	if !cmd.has(argM) && !cmd.has(argN) && cmd.reason == "" {
		return call{} // such as hipblaslt-bench --yaml FILE
	}
	logged := startsAsLogged.MatchString(text)
	if logged && cmd.has(argSolution) && echoedIters.MatchString(text) {
		cmd.values[argIters] = ""
	}
	counted := cmd.on(argIters) || cmd.has(argCallCount)
	c := cmd.matmulCall()
	c.job.RecordedSeconds, c.job.RecordedThreads = readComments(text)
	if !counted {
		c.layer = benchLayer
	}
	if !logged && !cmd.has(argStrideA) { // People type sizes and leading dimensions in the library's order too.
		return cmd.checkEnd(c, nil)
	}
	c = cmd.checkEnd(c, hipBLASLtOrder)
	if c.extent == sizesOnly {
		c.extent = unclosed
	}
	return c
}

// matmulCall is call for hipBLASLt's arguments.
func (a *arguments) matmulCall() call {
	a.values[argFunction] = anyStrided
	a.assume(string(gemm.F16), argPrecision)
	a.values[argComputeType] = strings.TrimPrefix(a.values[argComputeType], "c_")
	if in, _ := typeNamed(a.values[argAType]); isFloat8(in) && !a.has(argDType) {
		a.assume(a.values[argPrecision], argCType)
	}
	c := a.foreignCall()
	c.job.Callers = gemm.ViaHipBLASLt
	return c
}

// hipBLASLtLine is the hipblaslt-bench command for a GEMM, without its calls.
func hipBLASLtLine(j gemm.Job) string {
	compute := string(j.ComputeType)
	if j.MathMode == gemm.MathXF32 {
		compute = "xf32_r"
	}
	line := fmt.Sprintf("%s -m %d -n %d -k %d --lda %d --ldb %d --ldc %d --ldd %d --stride_a %d --stride_b %d --stride_c %d --stride_d %d",
		hipBLASLtProgram, j.M, j.N, j.K, j.LDA, j.LDB, j.LDC, j.LDD, j.StrideA, j.StrideB, j.StrideC, j.StrideD)
	line += scalarFlags(j)
	line += fmt.Sprintf(" --transA %s --transB %s --batch_count %d --a_type %s --b_type %s --c_type %s --d_type %[6]s --compute_type %s",
		j.TransA, j.TransB, j.Batch, j.AType, j.BType, j.CType, compute)
	if j.Pointers {
		line += " --batch_mode 1"
	}
	epilogue, _ := gemm.EpilogueNamed(j.Epilogue)
	if epilogue.Bias {
		line += " --bias_vector"
	}
	if epilogue.Activation != "" {
		line += " --activation_type " + epilogue.Activation
	}
	return line + optionFlags(j)
}
