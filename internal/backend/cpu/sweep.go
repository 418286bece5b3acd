package cpu

import (
	"context"
	"maps"
	"slices"

	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// BLAS is the reference, or zero where there is none.
func (b *Backend) BLAS() worker.BLAS { return b.blas }

// Peak measures the most GFLOP/s that the threads reach on a real type.
func (b *Backend) Peak(ctx context.Context, t gemm.DType) (float64, error) {
	_, err := b.device(ctx, []gemm.Problem{{Kind: gemm.Kind{AType: t}}})
	return b.peaks[accumulator(t)], err
}

// DefaultLibrary builds a library that runs the default solution for some types, and returns its path.
func (b *Backend) DefaultLibrary(ctx context.Context, types []gemm.DType) (string, error) {
	table, units := shim.Table{Features: b.machine.ISA.Checks}, map[string]cc.Unit{}
	for _, t := range types {
		for _, op := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
			kind := gemm.Kind{AType: t, TransB: op}
			code := b.generator.GenerateDefault(kind, b.Threads)
			table.Defaults = append(table.Defaults, shim.Default{Kind: kind, Plan: code.Plan})
			maps.Copy(units, code.Units)
		}
	}
	var sorted []cc.Unit
	for _, symbol := range slices.Sorted(maps.Keys(units)) {
		sorted = append(sorted, units[symbol])
	}
	objects, err := b.generator.Compiler.Objects(ctx, sorted)
	if err != nil {
		return "", err
	}
	return shim.Build(ctx, b.generator.Compiler, table, objects)
}
