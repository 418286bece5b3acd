package selection

import (
	"context"
	"slices"

	"gemmtune/internal/backend/rocm/hipblasltbench"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
)

// Programs are AMD's, ready to run on one GPU.
type Programs struct {
	RocBLAS   rocblasbench.Comparison
	GemmTune  string
	HipBLASLt hipblasltbench.Runner
	// NoRocBLASBench, NoGemmTune and NoHipBLASLtBench say why a program cannot be used.
	NoRocBLASBench, NoGemmTune, NoHipBLASLtBench error
}

// cannotTime says why a library's calls cannot be timed, or is nil.
func (p Programs) cannotTime(called gemm.Callers) error {
	if called == gemm.ViaRocBLAS {
		return p.NoRocBLASBench
	}
	return p.NoHipBLASLtBench
}

// cannotSearch says why a library's solutions cannot be searched, or is nil.
func (p Programs) cannotSearch(l override.Library) error {
	if l == override.RocBLAS {
		return p.NoGemmTune
	}
	return p.NoHipBLASLtBench
}

// Compare checks and times jobs under two sets of variables, each through the library that it calls. The
// programs' output is kept in dir.
func (p Programs) Compare(ctx context.Context, overrides timing.Overrides, dir string, jobs []gemm.Job, done func(timing.Result) error) error {
	calling := func(called gemm.Callers) []gemm.Job {
		return slices.DeleteFunc(slices.Clone(jobs), func(j gemm.Job) bool { return caller(j) != called })
	}
	rocBLAS := p.RocBLAS
	rocBLAS.Overrides, rocBLAS.Dir = overrides, dir
	if err := rocBLAS.Run(ctx, calling(gemm.ViaRocBLAS), done); err != nil {
		return err
	}
	hipBLASLt := hipblasltbench.Comparison{Runner: p.HipBLASLt, Overrides: overrides, Dir: dir, Name: rocBLAS.Name}
	return hipBLASLt.Run(ctx, calling(gemm.ViaHipBLASLt), done)
}
