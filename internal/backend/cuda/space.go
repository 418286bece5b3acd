package cuda

import (
	"slices"
	"strings"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

const familyAxis = "Family"

// isHopperAxis tells the parameters that only the families wgmma and tf32x3 read.
func isHopperAxis(name string) bool { return strings.HasPrefix(name, "Wg") }

// searchSpace is the space of a config's group in this run. Only the flag puts the emulating family into it.
//
// Results are keyed by their space, so it holds nothing that cannot matter: the flag leaves the space of other kinds
// as it is, and a config without the Hopper families keeps the axes that it had before there were any.
func (b *Backend) searchSpace(path string, kind gemm.Kind, given []tensile.Parameter) (search.Space, error) {
	emulates := b.Emulating() && isExactF32(kind)
	if emulates {
		var err error
		if given, err = b.withHopperAxes(given); err != nil {
			return nil, err
		}
	}
	space, err := kernel.Parse(path, given)
	if err != nil {
		return nil, err
	}
	families := &space[slices.IndexFunc(space, func(a search.Axis) bool { return a.Name == familyAxis })].Values
	named := slices.Contains(*families, string(kernel.TF32x3))
	*families = slices.DeleteFunc(*families, func(name string) bool { return name == string(kernel.TF32x3) })
	switch {
	case emulates:
		*families = append(*families, string(kernel.TF32x3))
	case len(*families) == 0:
		return nil, fault.Input("%s: its only Family is %s, which needs --emulate-f32, a Hopper GPU and exact f32; add the flag, or another family", path, kernel.TF32x3)
	case named && isExactF32(kind) && !b.EmulateF32 && !b.warnedOfFamily[path]:
		b.warnedOfFamily[path] = true
		b.Log.Warnf("%s names the Family %s, which is searched only with --emulate-f32", path, kernel.TF32x3)
	}
	if !emulates && !slices.Contains(*families, string(kernel.WGMMA)) {
		space = slices.DeleteFunc(space, func(a search.Axis) bool { return isHopperAxis(a.Name) })
	}
	return space, nil
}

// withHopperAxes adds the built-in values of those that a config lacks, as one of an earlier release does.
func (b *Backend) withHopperAxes(given []tensile.Parameter) ([]tensile.Parameter, error) {
	builtIn, err := b.Config(gemm.Kind{}, nil)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(given)
	for _, p := range builtIn.Groups[0].Parameters() {
		if isHopperAxis(p.Name) && !slices.ContainsFunc(given, func(g tensile.Parameter) bool { return strings.EqualFold(g.Name, p.Name) }) {
			all = append(all, p)
		}
	}
	return all, nil
}
