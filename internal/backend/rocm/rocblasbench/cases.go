package rocblasbench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/tuning/search"
)

// Runner implements backend.CaseRunner. It starts the program for each sample.
type Runner struct {
	Program Program
	Device  int
	// Library is the folder of a tuned library, or empty for rocBLAS's own.
	Library string
	Limit   time.Duration
	Checks  bool

	current blas.Case
	// first is the row of the case's first call.
	first timing.Row
}

// call runs the case with some more flags and variables, and gives the row that has a time.
func (r *Runner) call(ctx context.Context, flags string, env ...string) (timing.Row, error) {
	c := r.Program.command(r.Library, strings.Fields(fmt.Sprint(caseFlags(r.current), " ", flags, " --device ", r.Device))...)
	c.Env = append(c.Env, env...)
	limited, cancel := context.WithTimeout(ctx, r.Limit)
	defer cancel()
	output, err := c.Output(limited)
	rows := slices.DeleteFunc(timing.Table(output, "us"), func(row timing.Row) bool { return !row.HasTime() })
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("%s printed no result for `%s`", name, c)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, &search.Failure{Kind: search.Hung, Reason: fmt.Sprint("no answer in ", r.Limit)}
	case err != nil:
		return nil, &search.Failure{Kind: search.Crashed, Reason: strings.Join(strings.Fields(err.Error()), " ")}
	}
	row := rows[0]
	if parseNumerics(output) == hasNaN {
		markNaN(row)
	}
	for _, column := range []string{"m", "n", "k", "lda", "ldb", "ldc"} {
		asked := *r.current.Number(column)
		if r.current.Routine.Takes(column) && row[column] != "" && row.Number(column) != float64(asked) {
			return nil, &search.Failure{Kind: search.Refused, Reason: fmt.Sprintf("%s ran with %s %s, not %d", name, column, row[column], asked)}
		}
	}
	return row, nil
}

// Run implements backend.CaseRunner.
func (r *Runner) Run(ctx context.Context, c blas.Case) (_ float64, err error) {
	flags := "-i 1 -j 0"
	if r.Checks {
		flags = "-i 1 -j 1 -v 1"
	}
	r.current = c
	r.first, err = r.call(ctx, flags)
	return r.first.Number("us") / 1e6, err
}

// Check judges the relative error in the Frobenius norm, which the program sums over a batch.
func (r *Runner) Check(ctx context.Context) (float64, error) {
	if r.first[timing.ErrorColumn] == "" {
		return math.NaN(), nil // It was built without a reference BLAS.
	}
	if r.first.Number(timing.ErrorColumn) == 0 {
		again, err := r.call(ctx, "-i 1 -j 1 -v 1", numericsCheck)
		if err != nil {
			return 0, err
		}
		r.first[timing.ErrorColumn] = again[timing.ErrorColumn]
	}
	c := r.current
	_, _, depth := c.Extent()
	terms := float64(depth) * float64(len(c.Products())*blas.Parts(c.Type))
	limit := float64(c.Batch) * min(timing.LargestBound, 4*c.Type.Info().Roundoff+blas.WorstRoundoff(terms, c.Kind().ComputeType))
	if share := math.Abs(r.first.Number(timing.ErrorColumn)) / limit; share <= 1 {
		return share, nil
	}
	return 0, &search.Failure{Kind: search.Wrong, Reason: fmt.Sprintf("the relative error is %s, and the bound is %.2g", r.first[timing.ErrorColumn], limit)}
}

// Sample implements backend.CaseRunner.
func (r *Runner) Sample(ctx context.Context) (float64, error) {
	calls := timing.SampleCalls(r.first)
	row, err := r.call(ctx, fmt.Sprint("-i ", calls, " -j ", max(2, calls/2)))
	return row.Number("us") / 1e6, err
}

// Save implements backend.CaseRunner. The program keeps its operands to itself.
func (r *Runner) Save(context.Context, string) error { return errors.ErrUnsupported }

// Close implements backend.CaseRunner.
func (r *Runner) Close() {}

// caseFlags states a case. Every size and stride is given, since those that are left out are not packed.
func caseFlags(c blas.Case) string {
	function := c.Routine.Name
	flags := " -r " + string(c.Type)
	operands := "abc"
	if c.Batch > 1 {
		function += "_strided_batched"
		flags += fmt.Sprint(" --batch_count ", c.Batch)
	}
	if !blas.IsStandard(c.Type) {
		function += "_ex"
		flags += fmt.Sprintf(" --a_type %s --b_type %[1]s --c_type %[1]s --d_type %[1]s --compute_type %s --ldd %d --stride_d %d",
			c.Type, c.Kind().ComputeType, c.LD[blas.C], c.Operand(blas.C).Stride)
	}
	for _, name := range c.Routine.Arguments {
		switch letter, number := c.Letter(name), c.Number(name); {
		case letter != nil:
			flags += fmt.Sprintf(" --%s %c", strings.NewReplacer("transa", "transposeA", "transb", "transposeB").Replace(name), *letter)
		case number != nil && len(name) == 1:
			flags += fmt.Sprintf(" -%s %d", name, *number)
		case number != nil:
			flags += fmt.Sprintf(" --%s %d", name, *number)
		case name == "alpha":
			flags += fmt.Sprint(" --alpha ", real(c.Alpha), " --alphai ", imag(c.Alpha))
		case name == "beta":
			flags += fmt.Sprint(" --beta ", real(c.Beta), " --betai ", imag(c.Beta))
		}
	}
	switch b := c.Operand(blas.B); {
	case c.Routine.Takes("inc"):
		flags += " --incx 1 --incy 1"
		operands = "axy"
		// Older releases take the order of trsv as m.
		if !c.Routine.Takes("m") {
			flags += fmt.Sprint(" -m ", c.N)
		}
	case c.Routine.A == blas.Triangular && !c.Routine.Solves:
		// Newer releases give trmm an output of its own.
		flags += fmt.Sprint(" --ldc ", b.LD, " --stride_c ", b.Stride)
	}
	for which, letter := range operands {
		if x := c.Operand(which); c.Batch > 1 && x.Rows > 0 {
			flags += fmt.Sprintf(" --stride_%c %d", letter, x.Stride)
		}
	}
	return "-f " + function + flags + " --initialization hpl"
}
