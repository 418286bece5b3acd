// Package library builds libgemmtune.so from the CPU's winners.
package library

import (
	"cmp"
	"context"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Logic is the CPU's winners.
type Logic = native.Logic[kernel.Plan]

// Architecture is what logic for an instruction set is labelled with, such as x86-64-avx2.
func Architecture(isa kernel.ISA) string {
	return strings.Replace(runtime.GOARCH, "amd64", "x86-64", 1) + "-" + isa.Name
}

// Builder turns logic into a library.
type Builder struct {
	kernel.Generator
	Threads int
	// CPUModel is as in shim.Table.
	CPUModel int
	// OpenBLAS is the version that the winners beat, or zeros.
	OpenBLAS [3]int
	// HasBLAS reports whether a BLAS takes the calls of a kind that have no entry. Other kinds get the default solution.
	HasBLAS func(gemm.Kind) bool
}

// Build gives the library's files, by name.
func (b Builder) Build(ctx context.Context, plans native.Table[kernel.Plan]) (map[string][]byte, error) {
	table, units := b.table(plans)
	symbols := slices.Sorted(maps.Keys(units))
	sorted := make([]cc.Unit, len(symbols))
	for i, symbol := range symbols {
		sorted[i] = units[symbol]
	}
	objects, err := b.Compiler.Objects(ctx, sorted)
	if err != nil {
		return nil, err
	}
	built, err := shim.Build(ctx, b.Compiler, table, objects)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{shim.HeaderFile: shim.Sources.File(shim.HeaderFile)}
	if files[shim.KernelsFile], err = encodeKernels(table, symbols, objects); err != nil {
		return nil, err
	}
	files[shim.LibraryFile], err = os.ReadFile(built)
	return files, err
}

// Call is as much of a problem as one call shows. Only a batch routine shows the batch.
func Call(p gemm.Problem) gemm.Problem {
	call := gemm.Problem{
		Kind: gemm.Kind{Routine: p.Routine, AType: p.AType, CType: p.CType, TransA: p.TransA, TransB: p.TransB},
		M:    p.M, N: p.N, K: p.K, LDA: p.LDA, LDB: p.LDB, LDC: p.LDC, BetaClass: p.BetaClass,
	}
	if p.Routine.IsBatch() {
		call.Batch = p.Batch
	}
	return call
}

func (b Builder) table(plans native.Table[kernel.Plan]) (shim.Table, map[string]cc.Unit) {
	table := shim.Table{InstructionSet: b.ISA.Name, Features: b.ISA.Checks, CPUModel: b.CPUModel, Threads: b.Threads, OpenBLAS: b.OpenBLAS}
	units := map[string]cc.Unit{}
	served := map[gemm.Problem]bool{}
	add := func(l Logic) {
		for _, kind := range l.Kinds() {
			// Problems that differ only in their batch are one call to the library. Merge has given them one plan.
			for _, p := range l.Problems(kind) {
				if !served[Call(p)] {
					served[Call(p)] = true
					plan := l[kind][p].Plan
					code := b.Generate(p, plan)
					table.Entries = append(table.Entries, shim.Entry{Problem: p, Plan: code.Plan, BLASThreads: cmp.Or(plan.BLASThreads, b.Threads)})
					maps.Copy(units, code.Units)
				}
			}
		}
	}
	add(plans.Exact)
	table.Exact = len(table.Entries)
	for _, p := range plans.Excluded {
		if !served[Call(p)] {
			served[Call(p)] = true
			table.Entries = append(table.Entries, shim.Entry{Problem: p, BLASThreads: b.Threads})
		}
	}
	add(plans.Between)
	table.Regions = b.regions(plans.Exact, units)
	for _, kind := range plans.Exact.Kinds() {
		for _, op := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
			general := gemm.Kind{AType: kind.AType, TransB: op}
			if kind.IsRealGEMM() && !b.HasBLAS(kind) && !slices.ContainsFunc(table.Defaults, func(d shim.Default) bool { return d.Kind == general }) {
				code := b.GenerateDefault(general, b.Threads)
				table.Defaults = append(table.Defaults, shim.Default{Kind: general, Plan: code.Plan})
				maps.Copy(units, code.Units)
			}
		}
	}
	return table, units
}

// regions gives those of the winners, and adds their code to units.
func (b Builder) regions(l Logic, units map[string]cc.Unit) (regions []shim.Region) {
	for _, kind := range l.Kinds() {
		for _, p := range l.Problems(kind) {
			if r := l[kind][p].Region; r != nil {
				code := b.GenerateRegion(kind, r.Plan)
				entry := shim.Entry{Problem: p, Plan: code.Plan, BLASThreads: cmp.Or(r.Plan.BLASThreads, b.Threads)}
				regions = append(regions, shim.Region{Entry: entry, Bounds: r.Bounds})
				maps.Copy(units, code.Units)
			}
		}
	}
	return regions
}
