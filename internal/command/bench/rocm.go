package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/command/bench/worker"
	"gemmtune/internal/tuning/search"
)

func (s settings) openROCm(ctx context.Context, m *machine, cases []blas.Case) error {
	uniform, _ := blas.ParseDistribution("uniform")
	for _, lacked := range []struct {
		flag  string
		asked bool
	}{
		{"--roundtrip", s.Roundtrip},
		{"--save-workspace", s.SaveWorkspace != "never"},
		{"--dist-A, --dist-B, --dist-C or --seed", s.data != blas.Data{Distributions: [3]blas.Distribution{uniform, uniform, uniform}}},
		{"--offa, --offb or --offc", slices.ContainsFunc(cases, func(c blas.Case) bool { return c.Offset != [3]int64{} })},
	} {
		if lacked.asked {
			return fault.Input("rocblas-bench makes its own operands, so the rocm back end has no %s; drop it", lacked.flag)
		}
	}
	g, err := gpu.Pick(ctx, gpu.Wish{Device: s.Device, MHz: int(math.Round(s.Clock))})
	if err != nil {
		// The lines after the first name flags of the pipeline.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return cmp.Or(ctx.Err(), fault.Input("%s", cause))
	}
	program, err := rocblasbench.Find(ctx, s.RocBLASBench, "")
	if err != nil {
		return err
	}
	m.device, m.peak = g.String(), func(c blas.Case) float64 { return g.Peak(c.Kind()) }
	for _, l := range m.libraries {
		if l.version = "rocBLAS " + program.Version; l.tuned != "" {
			l.version += " with a tuned Tensile library"
		}
		l.runner = &rocblas{program: program, device: g.Index, library: l.tuned, limit: s.Timeout, checks: s.Mode != modeSingle}
	}
	return nil
}

// rocblas starts rocblas-bench for each sample.
type rocblas struct {
	program rocblasbench.Program
	device  int
	library string
	limit   time.Duration
	checks  bool

	loaded blas.Case
	// once is the row of the first call.
	once rocblasbench.Row
}

func (r *rocblas) Load(_ context.Context, c blas.Case, _ blas.Data) error {
	r.loaded = c
	return nil
}

func (r *rocblas) call(ctx context.Context, flags string) (rocblasbench.Row, error) {
	limited, cancel := context.WithTimeout(ctx, r.limit)
	defer cancel()
	row, err := r.program.Call(limited, r.device, r.library, strings.Fields(rocblasFlags(r.loaded)+" "+flags))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, &search.Failure{Kind: search.Hung, Reason: fmt.Sprint("no answer in ", r.limit)}
	case err != nil:
		return nil, &search.Failure{Kind: search.Crashed, Reason: strings.Join(strings.Fields(err.Error()), " ")}
	}
	for _, name := range []string{"m", "n", "k", "lda", "ldb", "ldc"} {
		if asked := *r.loaded.Number(name); r.loaded.Routine.Takes(name) && row[name] != "" && row.Number(name) != float64(asked) {
			return nil, &search.Failure{Kind: search.Refused, Reason: fmt.Sprintf("rocblas-bench ran with %s %s, not %d", name, row[name], asked)}
		}
	}
	return row, nil
}

func (r *rocblas) Once(ctx context.Context) (_ float64, err error) {
	flags := "-i 1 -j 0"
	if r.checks {
		flags = "-i 1 -j 1 -v 1"
	}
	r.once, err = r.call(ctx, flags)
	return r.once.Number("us") / 1e6, err
}

// Verify judges the relative error in the Frobenius norm, which rocblas-bench sums over a batch.
func (r *rocblas) Verify(context.Context, float64) (float64, error) {
	const column = "norm_error_1"
	c := r.loaded
	if r.once[column] == "" {
		return math.NaN(), nil // It was built without a reference BLAS.
	}
	bound := float64(c.Batch) * min(0.5, 4*worker.Roundoff(c.Type)+worker.SumRoundoff(c))
	if share := math.Abs(r.once.Number(column)) / bound; share <= 1 {
		return share, nil
	}
	return 0, &search.Failure{Kind: search.Wrong, Reason: fmt.Sprintf("the relative error is %s, and the bound is %.2g", r.once[column], bound)}
}

func (r *rocblas) Sample(ctx context.Context) (float64, error) {
	const sampleMicros = 20_000
	calls := int(max(2, min(1000, sampleMicros/r.once.Number("us"))))
	row, err := r.call(ctx, fmt.Sprint("-i ", calls, " -j ", max(2, calls/2)))
	return row.Number("us") / 1e6, err
}

func (r *rocblas) Save(context.Context, string) error { return errors.ErrUnsupported }

func (r *rocblas) Close() {}

// rocblasFlags states a case. Every size and stride is given, since those that are left out are not packed.
func rocblasFlags(c blas.Case) string {
	function, flags, operands := c.Routine.Name, " -r "+string(c.Type), "abc"
	if c.Batch > 1 {
		function += "_strided_batched"
		flags += fmt.Sprint(" --batch_count ", c.Batch)
	}
	if c.Type.Size() == 2 {
		function += "_ex"
		flags += fmt.Sprintf(" --a_type %s --b_type %[1]s --c_type %[1]s --d_type %[1]s --compute_type %s --ldd %d --stride_d %d",
			c.Type, c.Kind().ComputeType, c.LD[blas.C], c.Operand(blas.C).Stride)
	}
	for _, name := range c.Routine.Arguments {
		switch letter, number := c.Letter(name), c.Number(name); {
		case letter != nil:
			flags += fmt.Sprintf(" --%s %c", strings.NewReplacer("transa", "transposeA", "transb", "transposeB").Replace(name), *letter)
		case number != nil:
			flags += fmt.Sprint(" ", "--"[:min(2, len(name))], name, " ", *number)
		case name == "alpha":
			flags += fmt.Sprint(" --alpha ", real(c.Alpha), " --alphai ", imag(c.Alpha))
		case name == "beta":
			flags += fmt.Sprint(" --beta ", real(c.Beta), " --betai ", imag(c.Beta))
		}
	}
	switch b := c.Operand(blas.B); {
	case c.Routine.Takes("inc"):
		flags, operands = flags+" --incx 1 --incy 1", "axy"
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
