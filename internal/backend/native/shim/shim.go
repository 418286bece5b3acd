// Package shim is the C run time of libgemmtune.so: its entry points, its table, its threads, and its way back to
// the program's own BLAS. The kernels that a table names are the back end's.
package shim

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

//go:embed c
var embedded embed.FS

// Sources are the run time's files. Kernels and the worker include its headers.
var Sources = withProblemHeader(cc.Embedded(embedded), gemm.Types(), gemm.Epilogues())

// The files that a user gets.
const (
	LibraryFile = layout.SharedLibrary
	HeaderFile  = "gemmtune.h"
)

// MaxThreads is GT_MAX_THREADS, the most threads that one call runs on.
const MaxThreads = 512

// OffVariable lists the entries that a library is not to use, by their OffName and with commas between them.
const OffVariable = "GEMMTUNE_OFF"

// OffName is the name that turns off the entries with a problem's routine, transpositions and sizes.
func OffName(p gemm.Problem) string {
	name := fmt.Sprintf("%s_%s%s_%dx%dx%d", p.Routine, p.TransA, p.TransB, p.M, p.N, p.K)
	return strings.ToLower(strings.TrimPrefix(name, "_"))
}

// LinkFlags are what the run time needs from the system. Binding lazily would take kilobytes of a caller's stack.
var LinkFlags = []string{"-pthread", "-ldl", "-Wl,-z,now"}

func unit(file string, flags ...string) cc.Unit {
	return cc.Unit{Tree: Sources, File: file, Flags: append([]string{"-fvisibility=hidden"}, flags...)}
}

// CommonUnits implement find.h and tally.h, for the library of any back end.
func CommonUnits() []cc.Unit { return []cc.Unit{unit("find.c"), unit("tally.c")} }

// Units are the CPU's run time without a table. They use no special instructions, so they run on any CPU.
func Units() []cc.Unit {
	units := CommonUnits()
	for _, file := range []string{"dispatch.c", "batch.c", "regions.c", "conditions.c", "route.c", "vendor_blas.c", "parallel.c", "program_threads.c", "pool.c", "workspace.c", "plain.c"} {
		units = append(units, unit(file))
	}
	return units
}

// Plan is a struct gt_plan.
type Plan struct {
	// Driver and Tiles are symbols. A tile that the plan never runs is "".
	Driver string
	Tiles  []string
	Params []int
}

// Entry gives the calls of one problem to a plan. With a zero plan, it keeps them from the regions.
type Entry struct {
	gemm.Problem
	Plan Plan
	// BLASThreads are those that the BLAS had when the plan beat it, or 0.
	BLASThreads int
}

// Default gives the calls that nothing else takes, of one input type and transposition of B, to a plan.
type Default struct {
	gemm.Kind
	Plan Plan
}

// Table is what a library serves.
type Table struct {
	// The first Exact of the entries are for logged problems. The rest are for ranges, and are not reported if unused.
	Entries  []Entry
	Exact    int
	Regions  []Region
	Defaults []Default
	// Features are what the CPU must have, as __builtin_cpu_supports names it.
	Features []string
	// OpenBLAS is the version that the entries were timed against, or zeros.
	OpenBLAS [3]int
}

// TypeCode is the gemmtune_type of a type, or -1.
func TypeCode(t gemm.DType) int {
	if info := t.Info(); info.Public {
		return info.Code
	}
	return -1
}

// Slots is the size of a hash table that is at most a quarter full, so that a miss seldom looks at an entry.
func Slots(entries int) int {
	slots := 4
	for slots < 4*entries {
		slots *= 2
	}
	return slots
}

// Render adds a file to a tree, from the tree's template of that name and ".tmpl".
func Render(tree *cc.Tree, file string, functions template.FuncMap, data any) (*cc.Tree, error) {
	var text bytes.Buffer
	err := template.Must(template.New(file).Funcs(functions).Parse(string(tree.File(file+".tmpl")))).Execute(&text, data)
	return tree.With(cc.NewTree(map[string][]byte{file: text.Bytes()})), err
}

// Build links the run time, a table and the objects that hold its symbols. It returns the library's path in the cache.
func Build(ctx context.Context, compiler cc.Compiler, table Table, objects []string) (string, error) {
	for _, e := range table.Entries {
		if TypeCode(e.AType.Info().Real) < 0 || TypeCode(e.CType.Info().Real) < 0 || e.Epilogue != "" {
			return "", fmt.Errorf("%s has a type or an epilogue that no entry point of the CPU's library takes", e.Problem)
		}
	}
	tree, err := Render(Sources, "table.c", template.FuncMap{"slots": Slots, "cells": cellRegions}, table)
	if err != nil {
		return "", err
	}
	generated := cc.Unit{Tree: tree, File: "table.c", Flags: []string{"-fvisibility=hidden"}}
	runtime, err := compiler.Objects(ctx, append(Units(), generated))
	if err != nil {
		return "", err
	}
	exports, err := compiler.Path(tree, "exports.map")
	if err != nil {
		return "", err
	}
	objects = slices.Concat(runtime, objects)
	// nodelete: the pool's threads outlive a dlclose.
	flags := append([]string{"-shared", "-Wl,-soname," + LibraryFile, "-Wl,-z,nodelete", "-Xlinker", "--version-script=" + exports}, LinkFlags...)
	return compiler.Link(ctx, "library-"+compiler.Key(objects...)+".so", objects, flags...)
}
