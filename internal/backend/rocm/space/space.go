// Package space writes Tensile's configs: it sorts sizes into classes, and gives each class a search space that
// suits the GPU and the data type.
package space

import (
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

const comment = `Written by gemmtune for Tensile. The search spaces are yours to edit; a later run rewrites only the sizes.
A size is [m, n, batch, k, ldd, ldc, lda, ldb]. Delete this file to have it written anew.`

// Generator writes the configs for one GPU.
type Generator struct {
	GPU gpu.GPU
	// Source asks for HIP source kernels, which serve every GPU.
	Source bool
	// Replacement gives hand-written kernels to the sizes that they serve.
	Replacement bool
	// TileAware has Tensile time each tile on sizes of its own choice as well.
	TileAware bool
}

// Library is the name that the logic goes by.
func (g Generator) Library() string {
	if g.Source {
		return gpu.Source
	}
	return g.GPU.Library
}

// Name is the file name of a kind's config. A config that exists keeps its spaces, so a flag that changes
// them changes the name.
func (g Generator) Name(k gemm.Kind) string {
	name := g.Library() + "_" + k.Name()
	if g.replaces(k) {
		name += "_rk"
	}
	if g.TileAware {
		name += "_tile_aware"
	}
	return name + ".yaml"
}

func (g Generator) replaces(k gemm.Kind) bool {
	return g.Replacement && k.Name() == spaces().Replacement.Kind
}

// Config is the config for jobs of one kind. Problems that differ only in what Tensile's sizes do not hold, such
// as beta, share a size. Call counts play no part, so the file stays as it is when only they change.
func (g Generator) Config(k gemm.Kind, jobs []gemm.Job) (tensile.Config, error) {
	c := tensile.Config{Comment: comment, Plain: true, Global: new(spaces().Global)}
	var err error
	if c.Logic, err = g.Label(); err != nil {
		return c, err
	}
	sizes := make([]gemm.Job, len(jobs))
	for i, j := range jobs {
		sizes[i] = gemm.Job{Problem: Size(j.Problem), Alpha: 1, Calls: 1}
	}
	slices.SortFunc(sizes, gemm.HeavierFirst)
	for _, j := range slices.Compact(sizes) {
		p := g.place(j.Problem)
		i := slices.IndexFunc(c.Groups, func(group tensile.Group) bool { return group.Name == p.name() })
		if i < 0 {
			i = len(c.Groups)
			c.Groups = append(c.Groups, g.group(k, p))
		}
		c.Groups[i].Jobs = append(c.Groups[i].Jobs, j)
	}
	if len(c.Groups) == 0 {
		c.Groups = []tensile.Group{g.group(k, placement{class: spaces().Classes[len(spaces().Classes)-1], unit: g.unit(k)})}
	}
	return c, nil
}

// Size is as much of a problem as a size in a config holds.
func Size(p gemm.Problem) gemm.Problem {
	p.StrideA, p.StrideB, p.StrideC, p.StrideD = gemm.Omitted, gemm.Omitted, gemm.Omitted, gemm.Omitted
	p.BetaClass, p.Epilogue, p.Options = gemm.BetaZero, "", gemm.Options{}
	return p.Normal()
}

// Label is the config's LibraryLogic. It names a count of compute units only where rocBLAS has logic for that
// count: such a file hides the generic one, with all its sizes.
func (g Generator) Label() (*yaml.Node, error) {
	architecture := yamlfile.Scalar("fallback")
	devices := []string{"Device 0000"}
	if !g.Source {
		architecture = yamlfile.Scalar(g.GPU.GFX)
		for i, id := range g.GPU.DeviceIDs {
			devices = append(devices[:i], "Device "+id)
		}
		if slices.Contains(g.GPU.OwnLogic, g.GPU.CUs) {
			architecture = yamlfile.Pair("Architecture", architecture)
			yamlfile.Set(architecture, "CUCount", yamlfile.Scalar(strconv.Itoa(g.GPU.CUs)))
			architecture.Style = yaml.FlowStyle
		}
	}
	return yamlfile.Node(struct {
		ScheduleName     string     `yaml:"ScheduleName"`
		ArchitectureName *yaml.Node `yaml:"ArchitectureName"`
		DeviceNames      []string   `yaml:"DeviceNames,flow"`
	}{g.Library(), architecture, devices})
}

// DataInit is Tensile's DataInitTypeAB for an --initialization, or "" where the config's own stands.
// The client has only random data for integers.
func DataInit(initialization string, k gemm.Kind) string {
	if k.AType.Integer() {
		return ""
	}
	return spaces().Initialization[initialization]
}
