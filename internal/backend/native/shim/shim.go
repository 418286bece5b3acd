// Package shim is the C run time of libgemmtune.so: its entry points, its table, its threads, and its way back to
// the program's own BLAS. The kernels that a table names are the back end's.
package shim

import (
	"bytes"
	"embed"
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

// KernelsFile lies beside a work folder's library, with its table and its compiled kernels. Export links those again.
const KernelsFile = "kernels.json"

// MaxThreads is GT_MAX_THREADS, the most threads that one call runs on.
const MaxThreads = 512

// LinkFlags are what the run time needs in a program that stays on this machine. Binding lazily would take kilobytes of a caller's stack.
var LinkFlags = []string{"-pthread", "-ldl", "-Wl,-z,now"}

func unit(file string, flags ...string) cc.Unit {
	return cc.Unit{Tree: Sources, File: file, Flags: append([]string{"-fvisibility=hidden"}, flags...)}
}

// CommonUnits implement find.h and tally.h, for the library of any back end.
func CommonUnits() []cc.Unit { return []cc.Unit{unit("find.c"), unit("tally.c")} }

// Units are the CPU's run time without a table. They use no special instructions, so they run on any CPU.
func Units() []cc.Unit { return append(CommonUnits(), cpuUnits()...) }

func cpuUnits() (units []cc.Unit) {
	for _, file := range []string{"dispatch.c", "other_routines.c", "batch.c", "fallback.c", "filter.c", "lookup.c", "regions.c", "conditions.c", "route.c", "vendor_blas.c", "parallel.c", "program_threads.c", "pool.c", "workspace.c", "plain.c"} {
		units = append(units, unit(file))
	}
	return units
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

// Literal spells any bytes as a C string.
func Literal(text string) string {
	out := []byte{'"'}
	for _, b := range []byte(text) {
		out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
	}
	return string(append(out, '"'))
}
