package hipblasltbench

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// Runner holds what all runs of the program share.
type Runner struct {
	Program Program
	Target  override.Target
	// WorkspaceMiB is the scratch memory that a solution may use.
	WorkspaceMiB   int
	Initialization string
	Device         int
	Limit          time.Duration
	// Peak is the device's in GFLOP/s, or 0.
	Peak func(gemm.Kind) float64
}

// problemFlags state a job.
func (r Runner) problemFlags(j gemm.Job) []string {
	alpha, beta := workload.BenchScalars(j)
	typeName := r.Target.HipBLASLtType
	flags := fmt.Sprintf("-m %d -n %d -k %d --transA %s --transB %s --lda %d --ldb %d --ldc %d --ldd %d --alpha %g --beta %g",
		j.M, j.N, j.K, j.TransA, j.TransB, j.LDA, j.LDB, j.LDC, j.LDD, real(alpha), real(beta))
	flags += fmt.Sprintf(" --a_type %s --b_type %s --c_type %s --d_type %[3]s --compute_type %s",
		typeName(j.AType), typeName(j.BType), typeName(j.CType), override.HipBLASLtComputeType(j.Kind))
	if j.AType.Complex() {
		flags += fmt.Sprintf(" --alphai %g --betai %g", imag(alpha), imag(beta))
	}
	if j.Batch > 1 {
		flags += fmt.Sprintf(" --batch_count %d --stride_a %d --stride_b %d --stride_c %d --stride_d %d --any_stride",
			j.Batch, j.StrideA, j.StrideB, j.StrideC, j.StrideD)
	}
	if j.Pointers && r.Program.helpLine("--batch_mode") != "" {
		flags += " --batch_mode 1"
	}
	epilogue, _ := gemm.EpilogueNamed(j.Epilogue)
	if epilogue.Activation != "" {
		flags += " --activation_type " + epilogue.Activation
	}
	if epilogue.Bias {
		flags += " --bias_vector --bias_source d"
	}
	if j.BiasType != "" {
		flags += " --bias_type " + string(j.BiasType)
	}
	for _, matrix := range j.Scales {
		flags += " " + scaleFlag(matrix)
		if strings.Contains(r.Program.helpLine(scaleFlag(matrix)), "<value>") {
			flags += " 1"
		}
	}
	return strings.Fields(flags)
}

// timingFlags ask for some calls, each on other buffers than the last, after a warm-up.
func timingFlags(calls int) string {
	return fmt.Sprintf("--iters %d --cold_iters %d --rotating %d", calls, max(2, calls/2), timing.RotatingMiB)
}

// errNoSolution is the answer to a problem that hipBLASLt has no kernel for.
var errNoSolution = errors.New("hipBLASLt has no solution for it on this GPU")

// run runs a job under some variables, adds the output to the file at a path, and gives a result for each solution
// that was timed. There is at least one.
func (r Runner) run(ctx context.Context, j gemm.Job, flags string, variables []string, path string) ([]result, error) {
	data := r.Initialization
	if j.AType.Integer() {
		data = "rand_int" // The others give fractions, which are cut to zeros.
	}
	flags += fmt.Sprintf(" --initialization %s --workspace %d --device %d --print_kernel_info", data, r.WorkspaceMiB<<20, r.Device)
	cmd := child.Command{
		Args: slices.Concat([]string{r.Program.Path}, r.problemFlags(j), strings.Fields(flags)),
		Env:  variables, Unset: child.InterferingVariables, Limit: r.Limit,
	}
	output, failure := cmd.Output(ctx)
	if err := errors.Join(ctx.Err(), timing.AppendOutput(path, fmt.Sprintf("$ %s\n%s", cmd, output))); err != nil {
		return nil, err
	}
	results := slices.DeleteFunc(parse(output), func(res result) bool { return !res.Is(j.Problem) })
	switch shortage := fault.MachineFailure(output); {
	case shortage != nil: // Solutions may have been left out for it.
		return nil, timing.NoAnswer{Err: fmt.Errorf("%s: %w", name, shortage)}
	case strings.Contains(output, "NO solution found"):
		return nil, timing.NoAnswer{Err: errNoSolution}
	case failure != nil:
		return nil, timing.Failure(failure, output)
	case len(results) == 0:
		return nil, timing.NoAnswer{Err: fmt.Errorf("%s printed no result for it; see %s", name, path)}
	}
	return results, nil
}

// result is what the program prints for one solution.
type result struct {
	timing.Row
	override.Solution
}

var (
	resultStart = regexp.MustCompile(`(?m)^\s*\[\d+\]:`)
	indexLine   = regexp.MustCompile(`--Solution index: *(\d+)\s`)
	kernelLine  = regexp.MustCompile(`--kernel name: *([^\r\n]*)`)
)

// parse reads the results that are whole. The program repeats the fastest under the heading Winner.
func parse(output string) (results []result) {
	output, _, _ = strings.Cut(output, "Winner:")
	for _, block := range resultStart.Split(output, -1)[1:] {
		rows, index := timing.Table(block, "us"), indexLine.FindStringSubmatch(block)
		if len(rows) == 0 || index == nil {
			continue
		}
		number, err := strconv.ParseInt(index[1], 10, 32)
		if err != nil {
			continue
		}
		res := result{rows[0], override.Solution{Index: int32(number)}}
		if kernel := kernelLine.FindStringSubmatch(block); kernel != nil {
			res.Kernel = strings.TrimSpace(kernel[1])
		}
		results = append(results, res)
	}
	return results
}
