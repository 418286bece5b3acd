package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Relinker is a Preloaded driver's part in export. It needs no device.
type Relinker interface {
	// Relink gives the objects of a libgemmtune.so that serves the entries of several built libraries, and what each of
	// those adds to it. The kernels are not compiled again.
	Relink(context.Context, cc.Compiler, []BuiltLibrary) (objects []string, contents []Contents, err error)
}

// BuiltLibrary is the library folder of a work folder.
type BuiltLibrary struct {
	Dir string
	// Off names the entries to leave out, as GEMMTUNE_OFF does.
	Off []string
}

// Contents is what a library serves.
type Contents struct {
	Entries []gemm.Problem `json:"entries,omitempty"`
	Regions []gemm.Region  `json:"regions,omitempty"`
	// Emulated are the entries and the regions' centres whose kernels build f32 from narrower pieces.
	Emulated []gemm.Problem `json:"emulated_f32,omitempty"`
}

// Emulates reports whether the entry or the region that takes a problem is among Emulated.
func (c Contents) Emulates(p gemm.Problem) bool {
	if len(c.Emulated) == 0 || slices.Contains(c.Entries, p) {
		return slices.Contains(c.Emulated, p)
	}
	cell := [3]int{gemm.Octave(p.M), gemm.Octave(p.N), gemm.Octave(p.K)}
	holding := slices.DeleteFunc(slices.Clone(c.Regions), func(r gemm.Region) bool { return !r.Holds(p) })
	for _, listed := range gemm.CellRegions(holding) {
		if listed.Octaves == cell {
			return slices.Contains(c.Emulated, holding[listed.Region].Centre)
		}
	}
	return false
}

// Problems gives the entries, and the two ends of each region.
func (c Contents) Problems() []gemm.Problem {
	problems := append([]gemm.Problem{}, c.Entries...)
	for _, r := range c.Regions {
		problems = append(problems, r.At(r.Low), r.At(r.High))
	}
	return problems
}

// Fitter is a Verifier that knows which entries of a bundle its libgemmtune.so uses on this machine.
type Fitter interface {
	// Fits tells, for each machine that entries were tuned on, whether they are used here.
	Fits(tuned []Machine) []bool
}

// SourceDigester is a Driver that builds its library from sources inside gemmtune.
type SourceDigester interface {
	// SourceDigest changes with those sources.
	SourceDigest() string
}

// Fact gives the value of the fact with a name, or "".
func (m Machine) Fact(name string) string {
	for _, f := range m.Facts {
		if f.Name == name {
			return f.Value
		}
	}
	return ""
}

// GPUMatcher is a VendorLoaded driver's part in a bundle. Its vendor loads one library, which must be for the GPU.
type GPUMatcher interface {
	// TunedGPU is the model of a machine's GPU.
	TunedGPU(Machine) GPUModel
	// PresentGPUs lists this machine's. It has none where there is no tool to ask.
	PresentGPUs(context.Context) []GPUModel
	// PresentGPUsScript is a POSIX shell command that prints the same, as GPUModel.String does and one to a line.
	PresentGPUsScript() string
}

// GPUModel is as much of a GPU as a library depends on. A zero field is unknown, and matches any.
type GPUModel struct {
	InstructionSet string `json:"instruction_set,omitempty"`
	ComputeUnits   int    `json:"compute_units,omitempty"`
}

func (g GPUModel) String() string { return fmt.Sprintf("%s/%d", g.InstructionSet, g.ComputeUnits) }

// Pattern matches the Strings of the GPUs that a library for this model suits, in a shell and in path.Match.
func (g GPUModel) Pattern() string {
	if g.ComputeUnits == 0 {
		return cmp.Or(g.InstructionSet, "*") + "/*"
	}
	return g.String()
}
