package rocm

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
)

// VerifyRefusal implements backend.Unverifiable.
func (Driver) VerifyRefusal() string {
	return "verify cannot reach Tensile's kernels, which Tensile and the validate stage check; add --backend cpu to verify ours"
}

// VendorName implements backend.Benchmarker.
func (Driver) VendorName() string { return "rocblas" }

// OwnsLibrary implements backend.Benchmarker.
func (d Driver) OwnsLibrary(path string) (bool, error) {
	if !strings.Contains(filepath.Base(path), d.VendorName()) {
		return false, nil
	}
	return true, fault.Input("--library %s: rocBLAS is run through rocblas-bench; use --library rocblas, and name the program with --rocblas-bench", path)
}

// SelectingBenchFlag implements backend.BenchSelector.
func (Driver) SelectingBenchFlag(o backend.BenchOptions) string {
	if o.RocBLASBench == "" {
		return ""
	}
	return "--rocblas-bench"
}

// OpenBench implements backend.Benchmarker.
func (Driver) OpenBench(ctx context.Context, o backend.BenchOptions) (m backend.BenchMachine, err error) {
	for _, lacked := range []struct {
		flag  string
		asked bool
	}{
		{"--roundtrip", o.HostMemory != ""},
		{"--save-workspace", o.SaveDir != ""},
		{"--dist-A, --dist-B, --dist-C or --seed", !o.Data.IsUniform() || o.Data.Seed != 0},
		{"--offa, --offb or --offc", slices.ContainsFunc(o.Cases, func(c blas.Case) bool { return c.Offset != [3]int64{} })},
	} {
		if lacked.asked {
			return m, fault.Input("rocblas-bench makes its own operands, so the rocm back end has no %s; drop it", lacked.flag)
		}
	}
	g, err := gpu.Pick(ctx, gpu.Request{Device: o.Device, MHz: int(math.Round(o.Clock))})
	if err != nil {
		// The lines after the first name flags of the pipeline.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return m, cmp.Or(ctx.Err(), fault.Input("%s", cause))
	}
	program, err := rocblasbench.Find(ctx, o.RocBLASBench, "")
	if err != nil {
		return m, err
	}
	m = backend.BenchMachine{
		Device: g.String(), Peak: func(c blas.Case) float64 { return g.Peak(c.Kind()) }, Refuse: func(blas.Case) string { return "" },
	}
	for _, l := range o.Libraries {
		runner := &rocblasbench.Runner{Program: program, Device: g.Index, Library: l.Tuned, Limit: o.Timeout, Checks: o.CheckTerms > 0}
		open := backend.OpenLibrary{CaseRunner: runner, Version: "rocBLAS " + program.Version}
		if l.Tuned != "" {
			open.Version += " with a tuned Tensile library"
		}
		m.Libraries = append(m.Libraries, open)
	}
	return m, nil
}
