// Package library builds the libgemmtune.so that takes a program's cuBLAS calls, and gives the recorder the same hooks.
package library

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

//go:embed c
var embedded embed.FS

var sources = launch.Sources.With(cc.Embedded(embedded))

// SourceDigest changes with the sources of the run time and of the kernels.
func SourceDigest() string { return cc.Unit{Tree: sources}.Key() }

// Table is the plans of a library.
type Table = native.Table[kernel.Plan]

func hooks(more ...string) []cc.Unit {
	return launch.Units(sources, append(more, "describe.c", "intercept.c", "classic.c", "lt.c")...)
}

// RecorderHooks are the recorder's units for cuBLAS and cuBLASLt.
func RecorderHooks() []cc.Unit { return hooks("recorder.c") }

// Builder turns logic into a library.
type Builder struct {
	Compiler  cc.Compiler
	Generator kernel.Generator
	// CuBLAS is the version that the winners beat.
	CuBLAS int
}

// lister makes entries, and collects the units of their kernels.
type lister struct {
	generator kernel.Generator
	units     []cc.Unit
	indexes   map[string]int
	// err is about the first problem that has no codes.
	err error
}

// entry gives an excluded one where there is no plan.
func (l *lister) entry(p gemm.Problem, plan *kernel.Plan) entry {
	e := entry{Problem: p}
	if _, err := e.Job().Problem(); err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("%s: %w", p, err))
		return e
	}
	if plan == nil {
		return e
	}
	e.Plan, e.Emulates = plan.Numbers(p), plan.Emulates()
	if plan.Generated() {
		u := l.generator.Unit(p, *plan)
		if l.indexes[u.Key()] == 0 {
			l.indexes[u.Key()] = len(l.units)
			l.units = append(l.units, u)
		}
		e.Image = l.indexes[u.Key()]
	}
	return e
}

// list gives the table without its images, and the units to make them of.
func (b Builder) list(plans Table) (table, []cc.Unit, error) {
	t := table{Device: b.Generator.GPU.Name, CuBLAS: b.CuBLAS}
	l := lister{generator: b.Generator, units: []cc.Unit{b.Generator.Pad()}, indexes: map[string]int{}}
	for _, logic := range []native.Logic[kernel.Plan]{plans.Exact, plans.Between} {
		for _, kind := range logic.Kinds() {
			for _, p := range logic.Problems(kind) {
				w := logic[kind][p]
				e := l.entry(p, &w.Plan)
				_, e.Listed = plans.Exact[kind][p]
				t.Entries = append(t.Entries, e)
				if w.Region != nil {
					t.Regions = append(t.Regions, region{w.Region.Bounds, l.entry(p, &w.Region.Plan)})
				}
			}
		}
	}
	for _, p := range plans.Excluded {
		t.Entries = append(t.Entries, l.entry(p, nil))
	}
	return t, l.units, l.err
}

func (b Builder) table(ctx context.Context, plans Table) (table, error) {
	t, units, err := b.list(plans)
	if err != nil {
		return t, err
	}
	t.Images = make([][]byte, len(units))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, u := range units {
		group.Go(func() error {
			path, err := b.Generator.Build(ctx, u)
			if err != nil {
				return err
			}
			t.Images[i], err = os.ReadFile(path)
			return err
		})
	}
	return t, group.Wait()
}

// Build gives the library's files, by name.
func (b Builder) Build(ctx context.Context, plans Table) (map[string][]byte, error) {
	t, err := b.table(ctx, plans)
	if err != nil {
		return nil, err
	}
	objects, err := join(t).compile(ctx, b.Compiler)
	if err != nil {
		return nil, err
	}
	path, err := shim.Link(ctx, b.Compiler, objects)
	if err != nil {
		return nil, err
	}
	library, errLibrary := os.ReadFile(path)
	kernels, errKernels := json.Marshal(t)
	return map[string][]byte{shim.LibraryFile: library, shim.KernelsFile: kernels}, errors.Join(errLibrary, errKernels)
}
