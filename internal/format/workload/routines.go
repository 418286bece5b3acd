package workload

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// routineProgram starts the line for a call of syrk, gemv or a CPU's batch routine, which has the flags of rocblas-bench.
// rocBLAS's own lines for syrk and gemv are calls on a GPU, where they are not tuned, and stay skipped.
const routineProgram = "cpu-blas"

var routineCommand = format{
	find:  func(text string) (int, int) { return findCommand(text, routineProgram) },
	parse: parseRoutineLine,
}

// flagValue is an argument by its names in a command and in rocblas-bench's YAML.
type flagValue struct{ flag, key, value string }

// routineArguments are the letters and integers of a call of syrk or gemv.
func routineArguments(p gemm.Problem) []flagValue {
	number := func(flag, key string, n int64) flagValue { return flagValue{flag, key, fmt.Sprint(n)} }
	trans, lda := flagValue{"--transposeA", "transA", string(p.TransA)}, number("--lda", "lda", p.LDA)
	if p.Routine.Triangular() {
		return []flagValue{{"--uplo", "uplo", p.Routine.Info().Uplo}, trans, number("-n", "N", p.N), number("-k", "K", p.K), lda, number("--ldc", "ldc", p.LDC)}
	}
	a := p.A()
	return []flagValue{trans, number("-m", "M", a.Rows), number("-n", "N", a.Cols), lda, number("--incx", "incx", p.IncX()), number("--incy", "incy", 1)}
}

// routineLine is the command for a job of another routine than GEMM, without its calls.
func routineLine(j gemm.Job) string {
	if j.Routine.IsBatch() {
		return batchLine(j)
	}
	words := []string{routineProgram, "-f", j.Routine.Info().Function, "-r", string(j.AType)}
	for _, a := range routineArguments(j.Problem) {
		words = append(words, a.flag, a.value)
	}
	return strings.Join(words, " ") + scalarFlags(j)
}

func scalarFlags(j gemm.Job) string {
	return scalarFlag("alpha", j.Alpha, j.AlphaImag) + scalarFlag("beta", j.Beta, j.BetaImag)
}

// rocBLASNames are rocBLAS's routines with the arguments of the batch routines.
var rocBLASNames = map[gemm.Routine]string{gemm.GemmBatch: "gemm_batched", gemm.GemmBatchStrided: "gemm_strided_batched"}

func batchLine(j gemm.Job) string {
	line := fmt.Sprintf("%s -f %s -r %s --transposeA %s --transposeB %s -m %d -n %d -k %d --lda %d --ldb %d --ldc %d",
		routineProgram, j.Routine, j.AType, j.TransA, j.TransB, j.M, j.N, j.K, j.LDA, j.LDB, j.LDC)
	if !j.Pointers {
		line += fmt.Sprintf(" --stride_a %d --stride_b %d --stride_c %d", j.StrideA, j.StrideB, j.StrideC)
	}
	return fmt.Sprintf("%s --batch_count %d%s", line, j.Batch, scalarFlags(j))
}

func (a *arguments) batchCall(r gemm.Routine) call {
	a.values[argFunction] = rocBLASNames[r]
	c := a.call()
	c.job.Routine = r
	if err := c.job.CheckRoutine(); c.reason == "" && err != nil {
		return call{reason: err.Error()}
	}
	return c
}

func parseRoutineLine(text string) call {
	a, err := readCommand(text, routineProgram)
	if err != nil {
		return call{reason: reasonQuote}
	}
	var c call
	if r := gemm.Routine(strings.ToLower(a.values[argFunction])); r.IsBatch() {
		c = a.batchCall(r)
	} else {
		c = a.callOf(a.routineProblem())
	}
	c.job.RecordedSeconds, c.job.RecordedThreads = readComments(text)
	return a.checkEnd(c, nil)
}

func (a *arguments) routineProblem() gemm.Problem {
	function, uplo := strings.ToLower(a.values[argFunction]), strings.ToUpper(a.values[argUplo])
	rows := gemm.Routines()[1:]
	i := slices.IndexFunc(rows, func(r gemm.RoutineInfo) bool { return r.Function == function && r.Uplo == uplo })
	if i < 0 {
		a.fail("a %s line has -f gemv, gemm_batch or gemm_batch_strided, or -f syrk with --uplo L or U", routineProgram)
		return gemm.Problem{}
	}
	p := gemm.Problem{Kind: gemm.RoutineKind(rows[i].Routine, a.dtype(argPrecision, gemm.F32), a.op(argTransA)), Batch: 1}
	p.LDA = a.integer(argLDA, 0)
	if p.Routine == gemm.Gemv {
		a.readGemv(&p)
	} else {
		p.N, p.K, p.LDC = a.size(argN), a.size(argK), a.integer(argLDC, 0)
		p.M = p.N
	}
	if err := p.CheckRoutine(); err != nil {
		a.fail("%v", err)
	}
	return p
}

func (a *arguments) readGemv(p *gemm.Problem) {
	p.M, p.N, p.K = a.size(argM), 1, a.size(argN)
	if p.TransA != gemm.NoTrans {
		p.M, p.K = p.K, p.M
	}
	incx := a.integer(argIncX, 1)
	if incx < 1 || a.integer(argIncY, 1) != 1 {
		a.fail("gemv is tuned only where incx is positive and incy is 1")
	}
	if incx > 1 {
		p.TransB, p.LDB = gemm.Trans, incx
	}
}
