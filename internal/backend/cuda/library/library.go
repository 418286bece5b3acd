// Package library builds the libgemmtune.so that takes a program's cuBLAS calls, and gives the recorder the same hooks.
package library

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

//go:embed c
var embedded embed.FS

var sources = launch.Sources.With(cc.Embedded(embedded))

// Table is the plans of a library.
type Table = native.Table[kernel.Plan]

func hooks(more ...string) []cc.Unit {
	return launch.Units(sources, append(more, "describe.c", "offer.c", "classic.c", "lt.c")...)
}

// RecorderHooks are the recorder's units for cuBLAS and cuBLASLt.
func RecorderHooks() []cc.Unit { return hooks("recorder.c") }

// table is what table.c.tmpl is filled with. The first image is the kernel that pads.
type table struct {
	// The first Exact of the entries are not from ranges.
	Entries []entry
	Exact   int
	Images  []string
	Device  string
	CuBLAS  int
}

type entry struct {
	gemm.Problem
	Plan []int
	// Image is the index of its kernel, or -1.
	Image int
}

// Job is the entry's struct gt_job.
func (e entry) Job() string {
	codes := slices.Insert(tally.Codes(e.Problem), 6, 0) // The batch is strided.
	beta := map[gemm.BetaClass]float64{gemm.BetaOne: 1, gemm.BetaOther: 0.5}[e.BetaClass]
	numbers := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprintln(codes, launch.Sizes(e.Problem))))
	return fmt.Sprintf("{GT_CUDA, %s, {1}, {%g}}", strings.Join(numbers, ", "), beta)
}

// Slots is the size of the hash table.
func (t table) Slots() int { return shim.Slots(len(t.Entries)) }

// literal spells any bytes as a C string.
func literal(text string) string {
	out := []byte{'"'}
	for _, b := range []byte(text) {
		out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
	}
	return string(append(out, '"'))
}

var tableTemplate = template.Must(template.New("").Funcs(template.FuncMap{"literal": literal}).Parse(string(sources.File("table.c.tmpl"))))

// Builder turns logic into a library.
type Builder struct {
	Compiler  cc.Compiler
	Generator kernel.Generator
	// CuBLAS is the version that the winners beat.
	CuBLAS int
}

func (b Builder) table(ctx context.Context, plans Table) (table, error) {
	t := table{Device: b.Generator.GPU.Name, CuBLAS: b.CuBLAS}
	units, indexes := []cc.Unit{b.Generator.Pad()}, map[string]int{}
	add := func(l native.Logic[kernel.Plan]) {
		for _, kind := range l.Kinds() {
			for _, p := range l.Problems(kind) {
				plan := l[kind][p].Plan
				e := entry{p, plan.Numbers(p), -1}
				if plan.Family != kernel.Lt {
					u := b.Generator.Unit(p, plan)
					if indexes[u.Key()] == 0 {
						indexes[u.Key()], units = len(units), append(units, u)
					}
					e.Image = indexes[u.Key()]
				}
				t.Entries = append(t.Entries, e)
			}
		}
	}
	add(plans.Exact)
	t.Exact = len(t.Entries)
	add(plans.Between)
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

// Build gives the content of libgemmtune.so.
func (b Builder) Build(ctx context.Context, plans Table) ([]byte, error) {
	t, err := b.table(ctx, plans)
	if err != nil {
		return nil, err
	}
	var source bytes.Buffer
	if err := tableTemplate.Execute(&source, t); err != nil {
		return nil, err
	}
	tree := sources.With(cc.NewTree(map[string][]byte{"table.c": source.Bytes()}))
	units := slices.Concat(launch.Units(tree, "table.c"), shim.CommonUnits(), hooks("launch.c", "serve.c", "handles.c"))
	path, err := b.Compiler.Program(ctx, "library", units, append([]string{"-shared", "-Wl,-soname," + shim.LibraryFile}, shim.LinkFlags...)...)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
