package workload

import (
	"fmt"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

const unrecordedMarker = "gemmtune: not a problem: "

// unrecorded stands for GEMM calls that the recorder saw, and that no bench line describes.
var unrecorded = format{find: marked(unrecordedMarker), parse: func(text string) call {
	return call{reason: fmt.Sprintf("%.200s", text[len(unrecordedMarker):])}
}}

// UnrecordedLine is the line for calls that are no problem. It is read as skipped.
func UnrecordedLine(reason string, calls int64) string {
	return fmt.Sprintf("%s%s (%s)", unrecordedMarker, strings.Join(strings.Fields(reason), " "), plural(calls, "call"))
}

// BenchLine is the command for a job, with its calls as the iterations and what else was recorded as a comment. A job that
// both of AMD's libraries get has a line for each, with half of the calls.
func BenchLine(j gemm.Job) string {
	line := gemmLine
	switch {
	case j.Routine != gemm.GEMM:
		line = routineLine
	case j.Callers == gemm.ViaHipBLASLt:
		line = hipBLASLtLine
	case j.Callers == gemm.ViaHipBLASLt|gemm.ViaRocBLAS && j.Calls > 1:
		other := j
		other.Callers, other.Calls, other.RecordedSeconds = gemm.ViaHipBLASLt, j.Calls/2, 0
		j.Callers, j.Calls = gemm.ViaRocBLAS, j.Calls-other.Calls
		return BenchLine(j) + "\n" + BenchLine(other)
	}
	text := fmt.Sprintf("%s -i %d", line(j), j.Calls)
	if j.RecordedSeconds > 0 {
		text += fmt.Sprintf(" %s%.4g", secondsMarker, j.RecordedSeconds)
	}
	if j.RecordedThreads > 0 {
		text += fmt.Sprintf(" %s%d", threadsMarker, j.RecordedThreads)
	}
	return text
}

// gemmLine is the rocblas-bench command for a GEMM, without its calls.
func gemmLine(j gemm.Job) string {
	var out strings.Builder
	name, r := benchRoutine(j.Problem)
	_, form, _ := strings.Cut(name, "gemm")
	fmt.Fprintf(&out, "./%s -f gemm%s", benchProgram, form)
	flag := func(when bool, name string, value string) {
		if when {
			out.WriteString(" --" + name + " " + value)
		}
	}
	matrix := func(letter string, t gemm.DType, ld, stride int64) {
		flag(r.extended, letter+"_type", string(t))
		flag(true, "ld"+letter, fmt.Sprint(ld))
		flag(r.strided, "stride_"+letter, fmt.Sprint(stride))
	}
	if !r.extended {
		out.WriteString(" -r " + string(j.AType))
	}
	fmt.Fprintf(&out, " --transposeA %s --transposeB %s -m %d -n %d -k %d", j.TransA, j.TransB, j.M, j.N, j.K)
	out.WriteString(scalarFlag("alpha", j.Alpha, j.AlphaImag))
	matrix("a", j.AType, j.LDA, j.StrideA)
	matrix("b", j.BType, j.LDB, j.StrideB)
	out.WriteString(scalarFlag("beta", j.Beta, j.BetaImag))
	matrix("c", j.CType, j.LDC, j.StrideC)
	if r.extended {
		matrix("d", j.CType, j.LDD, j.StrideD)
	}
	flag(r.batched(), "batch_count", fmt.Sprint(j.Batch))
	flag(r.extended, "compute_type", string(j.ComputeType))
	flag(j.MathMode == gemm.MathXF32, "math_mode", "1")
	flag(j.Epilogue != "", "epilogue", j.Epilogue)
	return out.String() + optionFlags(j)
}

// scalarFlag states alpha or beta, with its imaginary part where it has one.
func scalarFlag(name string, re, im gemm.Scalar) string {
	text := fmt.Sprintf(" --%s %v", name, re)
	if im != 0 {
		text += fmt.Sprintf(" --%si %v", name, im)
	}
	return strings.ToLower(text)
}

// These start the comments in which a bench line gives the time of its calls, and their threads.
const (
	secondsMarker = "# seconds: "
	threadsMarker = "# threads: "
)

func readComments(line string) (seconds float64, threads int) {
	value := func(marker string) string {
		_, rest, _ := strings.Cut(line, marker)
		word, _, _ := strings.Cut(rest, "#")
		return strings.TrimSpace(word)
	}
	threads, _ = strconv.Atoi(value(threadsMarker))
	return parseSeconds(value(secondsMarker)), max(0, threads)
}
