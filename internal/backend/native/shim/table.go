package shim

import (
	"context"
	"fmt"
	"slices"
	"text/template"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Plan is a struct gt_plan.
type Plan struct {
	// Driver and Tiles are symbols. A tile that the plan never runs is "".
	Driver string
	Tiles  []string
	Params []int
}

// Entry gives the calls of one problem to a plan. With a zero plan, it leaves them to the BLAS.
type Entry struct {
	gemm.Problem
	Plan Plan
	// BLASThreads are those that the BLAS had when it was timed against the plan, or 0.
	BLASThreads int
	// Target is the index of its table among a bundle's.
	Target int `json:"-"`
}

// Region gives a plan the calls within bounds that have no entry of their own. Its entry's problem is its centre.
type Region struct {
	Entry
	gemm.Bounds
}

// Area is the region without its plan.
func (r Region) Area() gemm.Region { return gemm.Region{Centre: r.Problem, Bounds: r.Bounds} }

// Default gives the calls that nothing else takes, of one input type and transposition of B, to a plan.
type Default struct {
	gemm.Kind
	Plan Plan
}

// Table is what one work folder's library serves, and what that was tuned on.
type Table struct {
	// The first Exact of the entries are for logged problems. The rest are not reported if unused.
	Entries  []Entry
	Exact    int
	Regions  []Region
	Defaults []Default
	// Features are what the CPU must have for the InstructionSet, as __builtin_cpu_supports names it.
	InstructionSet string
	Features       []string
	// CPUModel is as in struct gt_target.
	CPUModel int
	// Threads are those of the run. An entry may have its own.
	Threads int
	// OpenBLAS is the version that the entries were timed against, or zeros.
	OpenBLAS [3]int
}

// Without leaves the calls of the entries and regions that are off to the BLAS.
func (t Table) Without(off Off) Table {
	var exact, others []Entry
	for i, e := range t.Entries {
		if off.HasEntry(e.Problem) {
			e.Plan = Plan{}
		}
		if i < t.Exact && e.Plan.Driver != "" {
			exact = append(exact, e)
		} else {
			others = append(others, e)
		}
	}
	t.Entries, t.Exact = slices.Concat(exact, others), len(exact)
	t.Regions = slices.DeleteFunc(slices.Clone(t.Regions), func(r Region) bool { return off.HasRegion(r.Area()) })
	return t
}

// joinedTables is what table.c.tmpl is filled with.
type joinedTables struct {
	Entries  []Entry
	Exact    int
	Regions  []Region
	Targets  []Table
	IsBundle bool
}

func join(tables []Table, isBundle bool) joinedTables {
	j := joinedTables{Targets: tables, IsBundle: isBundle}
	var others []Entry
	for target, t := range tables {
		for i, e := range t.Entries {
			e.Target = target
			if i < t.Exact {
				j.Entries = append(j.Entries, e)
			} else {
				others = append(others, e)
			}
		}
		for _, r := range t.Regions {
			r.Target = target
			j.Regions = append(j.Regions, r)
		}
	}
	j.Exact = len(j.Entries)
	j.Entries = append(j.Entries, others...)
	return j
}

func cellRegions(regions []Region) []gemm.CellRegion {
	all := make([]gemm.Region, len(regions))
	for i, r := range regions {
		all[i] = r.Area()
	}
	return gemm.CellRegions(all)
}

// compile gives the objects of the CPU's run time and of the tables.
func (j joinedTables) compile(ctx context.Context, compiler cc.Compiler) ([]string, error) {
	for _, e := range j.Entries {
		if TypeCode(e.AType.Info().Real) < 0 || TypeCode(e.CType.Info().Real) < 0 || e.Epilogue != "" {
			return nil, fmt.Errorf("%s has a type or an epilogue that no entry point of the CPU's library takes", e.Problem)
		}
	}
	tree, err := Render(Sources, "table.c", template.FuncMap{"slots": Slots, "cells": cellRegions, "literal": Literal}, j)
	if err != nil {
		return nil, err
	}
	return compiler.Objects(ctx, append(cpuUnits(), cc.Unit{Tree: tree, File: "table.c", Flags: []string{"-fvisibility=hidden"}}))
}

// Build links the run time, a table and the objects that hold its symbols. It returns the library's path in the cache.
func Build(ctx context.Context, compiler cc.Compiler, table Table, kernels []string) (string, error) {
	runtime, err := join([]Table{table}, false).compile(ctx, compiler)
	if err != nil {
		return "", err
	}
	return Link(ctx, compiler, slices.Concat(runtime, kernels))
}

// BundleObjects gives the run time with several tables, for Link. Where two suit a call equally, the earlier gets it.
func BundleObjects(ctx context.Context, compiler cc.Compiler, tables []Table) ([]string, error) {
	return join(tables, true).compile(ctx, compiler)
}
