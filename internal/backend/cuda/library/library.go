// Package library builds the libgemmtune.so that takes a program's cuBLAS calls, and gives the recorder the same hooks.
package library

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"runtime"
	"slices"
	"text/template"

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

// Table is the plans of a library.
type Table = native.Table[kernel.Plan]

func hooks(more ...string) []cc.Unit {
	return launch.Units(sources, append(more, "describe.c", "intercept.c", "classic.c", "lt.c")...)
}

// RecorderHooks are the recorder's units for cuBLAS and cuBLASLt.
func RecorderHooks() []cc.Unit { return hooks("recorder.c") }

// table is what table.c.tmpl is filled with. The first image is the kernel that pads.
type table struct {
	// The first Exact of the entries are neither from ranges nor excluded.
	Entries []entry
	Exact   int
	Regions []region
	Cells   []gemm.CellRegion
	Images  []string
	Device  string
	CuBLAS  int
}

type entry struct {
	Job shim.Job
	// Plan is nil for a problem that regions must leave to cuBLAS.
	Plan []int
	// Image is the index of its kernel, or 0 where it has none.
	Image int
}

type region struct {
	gemm.Bounds
	Entry entry
}

// betaOf gives a beta of each class.
var betaOf = map[gemm.BetaClass]gemm.Scalar{gemm.BetaZero: 0, gemm.BetaOne: 1, gemm.BetaOther: 0.5}

// literal spells any bytes as a C string.
func literal(text string) string {
	out := []byte{'"'}
	for _, b := range []byte(text) {
		out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
	}
	return string(append(out, '"'))
}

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
	e := entry{Job: shim.JobOf("cuda", p)}
	if _, err := e.Job.Problem(); err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("%s: %w", p, err))
		return e
	}
	e.Job.Beta[0] = betaOf[p.BetaClass]
	if plan == nil {
		return e
	}
	e.Plan = plan.Numbers(p)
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
	var regions []gemm.Region
	for _, logic := range []native.Logic[kernel.Plan]{plans.Exact, plans.Between} {
		t.Exact = len(t.Entries) // In the last round, the entries so far are the exact ones.
		for _, kind := range logic.Kinds() {
			for _, p := range logic.Problems(kind) {
				w := logic[kind][p]
				t.Entries = append(t.Entries, l.entry(p, &w.Plan))
				if w.Region != nil {
					t.Regions = append(t.Regions, region{w.Region.Bounds, l.entry(p, &w.Region.Plan)})
					regions = append(regions, gemm.Region{Centre: p, Bounds: w.Region.Bounds})
				}
			}
		}
	}
	for _, p := range plans.Excluded {
		t.Entries = append(t.Entries, l.entry(p, nil))
	}
	t.Cells = gemm.CellRegions(regions)
	return t, l.units, l.err
}

func (b Builder) table(ctx context.Context, plans Table) (table, error) {
	t, units, err := b.list(plans)
	if err != nil {
		return t, err
	}
	t.Images = make([]string, len(units))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, u := range units {
		group.Go(func() error {
			path, err := b.Generator.Build(ctx, u)
			if err != nil {
				return err
			}
			image, err := os.ReadFile(path)
			t.Images[i] = string(image)
			return err
		})
	}
	return t, group.Wait()
}

// render gives the sources with table.c among them.
func (t table) render() (*cc.Tree, error) {
	return shim.Render(sources, "table.c", template.FuncMap{"literal": literal, "slots": shim.Slots}, t)
}

// Build gives the content of libgemmtune.so.
func (b Builder) Build(ctx context.Context, plans Table) ([]byte, error) {
	t, err := b.table(ctx, plans)
	if err != nil {
		return nil, err
	}
	tree, err := t.render()
	if err != nil {
		return nil, err
	}
	units := slices.Concat(launch.Units(tree, "table.c"), shim.CommonUnits(), hooks("launch.c", "serve.c", "region_index.c", "resize.c", "handles.c"))
	path, err := b.Compiler.Program(ctx, "library", units, append([]string{"-shared", "-Wl,-soname," + shim.LibraryFile}, shim.LinkFlags...)...)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
