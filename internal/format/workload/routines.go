package workload

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// routineProgram starts the line for a call of syrk or gemv, which has the flags of rocblas-bench. rocBLAS's own lines
// for those are calls on a GPU, where they are not tuned, and stay skipped.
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

// routineLine is the command for a job of syrk or gemv, without its calls.
func routineLine(j gemm.Job) string {
	words := []string{routineProgram, "-f", j.Routine.Info().Function, "-r", string(j.AType)}
	for _, a := range routineArguments(j.Problem) {
		words = append(words, a.flag, a.value)
	}
	return strings.Join(words, " ") + strings.ToLower(fmt.Sprintf(" --alpha %v --beta %v", j.Alpha, j.Beta))
}

func parseRoutineLine(text string) call {
	words, _, err := shellWords(text, routineProgram)
	if err != nil {
		return call{reason: reasonQuote}
	}
	var a arguments
	for i := 1; i < len(words); i++ {
		if !isFlag(words[i]) {
			continue
		}
		name, value, attached := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if !attached && i+1 < len(words) && !isFlag(words[i+1]) {
			value = words[i+1]
		}
		a.set(routineArgumentNamed(name), value)
	}
	c := a.callOf(a.routineProblem())
	c.job.RecordedSeconds, c.job.RecordedThreads = readComments(text)
	return c
}

// routineArgumentNamed also knows the arguments that no GEMM has.
func routineArgumentNamed(name string) argument {
	for arg := argUplo; arg < numArguments; arg++ {
		if strings.EqualFold(name, spellings[arg][0]) {
			return arg
		}
	}
	return argumentNamed(name)
}

func (a *arguments) routineProblem() gemm.Problem {
	function, uplo := strings.ToLower(a.values[argFunction]), strings.ToUpper(a.values[argUplo])
	rows := gemm.Routines()[1:]
	i := slices.IndexFunc(rows, func(r gemm.RoutineInfo) bool { return r.Function == function && r.Uplo == uplo })
	if i < 0 {
		a.fail("a %s line has -f gemv, or -f syrk with --uplo L or U", routineProgram)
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
