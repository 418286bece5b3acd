package library

import (
	"context"
	"path/filepath"
	"slices"
	"text/template"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// table is what one work folder's library serves, and the content of its shim.KernelsFile.
type table struct {
	Entries []entry
	Regions []region
	// The first image is the kernel that pads.
	Images [][]byte
	Device string
	CuBLAS int
}

type entry struct {
	Problem gemm.Problem
	// Plan is nil for a problem that is left to cuBLAS.
	Plan []int
	// Image is the index of its kernel, or 0 where it has none.
	Image int
	// Listed marks one that is reported even if it is unused.
	Listed bool
	// Emulates marks a plan that builds f32 from narrower pieces.
	Emulates bool `json:",omitempty"`
	// Target is the index of its table among a bundle's.
	Target int `json:"-"`
}

// betaOf gives a beta of each class.
var betaOf = map[gemm.BetaClass]gemm.Scalar{gemm.BetaZero: 0, gemm.BetaOne: 1, gemm.BetaOther: 0.5}

// Job is the entry's key in C.
func (e entry) Job() shim.Job {
	job := shim.JobOf("cuda", e.Problem)
	job.Beta[0] = betaOf[e.Problem.BetaClass]
	return job
}

type region struct {
	gemm.Bounds
	Entry entry
}

func (r region) area() gemm.Region { return gemm.Region{Centre: r.Entry.Problem, Bounds: r.Bounds} }

// without leaves the calls of the entries and regions that are off to cuBLAS.
func (t table) without(off shim.Off) table {
	t.Entries = slices.Clone(t.Entries)
	for i, e := range t.Entries {
		if off.HasEntry(e.Problem) {
			t.Entries[i] = entry{Problem: e.Problem}
		}
	}
	t.Regions = slices.DeleteFunc(slices.Clone(t.Regions), func(r region) bool { return off.HasRegion(r.area()) })
	return t
}

func (t table) contents() (c backend.Contents) {
	for _, e := range t.Entries {
		if e.Listed {
			c.Entries = append(c.Entries, e.Problem)
		}
		if e.Emulates {
			c.Emulated = append(c.Emulated, e.Problem)
		}
	}
	for _, r := range t.Regions {
		c.Regions = append(c.Regions, r.area())
		if r.Entry.Emulates && !slices.Contains(c.Emulated, r.Entry.Problem) {
			c.Emulated = append(c.Emulated, r.Entry.Problem)
		}
	}
	return c
}

// ReadContents tells what the library in a folder serves.
func ReadContents(dir string) (backend.Contents, error) {
	t, err := fileio.ReadJSON[table](filepath.Join(dir, shim.KernelsFile))
	return t.contents(), err
}

// joinedTables is what table.c.tmpl is filled with.
type joinedTables struct {
	Entries []entry
	Regions []region
	Cells   []gemm.CellRegion
	Images  []string
	Targets []target
}

type target struct {
	Device           string
	CuBLAS, PadImage int
}

func join(tables ...table) (j joinedTables) {
	var areas []gemm.Region
	for index, t := range tables {
		firstImage := len(j.Images)
		moved := func(e entry) entry {
			e.Target = index
			if e.Image > 0 {
				e.Image += firstImage
			}
			return e
		}
		j.Targets = append(j.Targets, target{t.Device, t.CuBLAS, firstImage})
		for _, image := range t.Images {
			j.Images = append(j.Images, string(image))
		}
		for _, e := range t.Entries {
			j.Entries = append(j.Entries, moved(e))
		}
		for _, r := range t.Regions {
			j.Regions = append(j.Regions, region{r.Bounds, moved(r.Entry)})
			areas = append(areas, r.area())
		}
	}
	j.Cells = gemm.CellRegions(areas)
	return j
}

// render gives the sources with table.c among them.
func (j joinedTables) render() (*cc.Tree, error) {
	return shim.Render(sources, "table.c", template.FuncMap{"literal": shim.Literal, "slots": shim.Slots}, j)
}

// compile gives the objects of the run time and of the tables.
func (j joinedTables) compile(ctx context.Context, compiler cc.Compiler) ([]string, error) {
	tree, err := j.render()
	if err != nil {
		return nil, err
	}
	return compiler.Objects(ctx, slices.Concat(launch.Units(tree, "table.c"), hooks("launch.c", "wgmma.c", "serve.c", "region_index.c", "resize.c", "handles.c")))
}

// Relink is backend.Relinker's.
func Relink(ctx context.Context, compiler cc.Compiler, libraries []backend.BuiltLibrary) ([]string, []backend.Contents, error) {
	var tables []table
	var contents []backend.Contents
	for _, l := range libraries {
		t, err := fileio.ReadJSON[table](filepath.Join(l.Dir, shim.KernelsFile))
		if err != nil {
			return nil, nil, err
		}
		t = t.without(shim.ParseOff(l.Off))
		tables, contents = append(tables, t), append(contents, t.contents())
	}
	objects, err := join(tables...).compile(ctx, compiler)
	return objects, contents, err
}
