package space

import (
	"slices"
	"sync"

	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// tables is configs/rocm/spaces.yaml, which explains the fields.
type tables struct {
	Global         yaml.Node         `yaml:"global"`
	Initialization map[string]string `yaml:"initialization"`
	Classes        []class           `yaml:"classes"`
	Splits         []split           `yaml:"splits"`
	Limits         struct {
		TileBytes   map[unit]int `yaml:"tile_bytes"`
		ThreadBytes int          `yaml:"thread_bytes"`
	} `yaml:"limits"`
	Waves       map[unit][][2]int `yaml:"waves"`
	Replacement struct {
		M      int64 `yaml:"m"`
		N      int64 `yaml:"n"`
		K      int64 `yaml:"k"`
		LeastK int64 `yaml:"least_k"`
	} `yaml:"replacement"`
	Rules []rule `yaml:"rules"`
}

type class struct {
	Name        string   `yaml:"name"`
	When        []bounds `yaml:"when"`
	Narrow      bool     `yaml:"narrow"`
	Tiles       [][2]int `yaml:"tiles"`
	ThreadTiles [][2]int `yaml:"thread_tiles"`
	WorkGroups  [][3]int `yaml:"work_groups"`
}

// bounds are upper limits. Zero is none.
type bounds struct {
	M    float64 `yaml:"m"`
	N    float64 `yaml:"n"`
	Side float64 `yaml:"side"`
	Load float64 `yaml:"load"`
}

type split struct {
	K       int64   `yaml:"k"`
	Load    float64 `yaml:"load"`
	Factors []int   `yaml:"factors"`
}

// unit is the kind of kernel.
type unit string

const (
	vector      unit = "vector"
	matrix      unit = "matrix"
	wmma        unit = "wmma"
	source      unit = "source"
	replacement unit = "replacement"
)

type rule struct {
	Units  []unit       `yaml:"units"`
	Types  []gemm.DType `yaml:"types"`
	Traits []string     `yaml:"traits"`
	Set    parameters   `yaml:"set"`
}

type parameters []tensile.Parameter

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *parameters) UnmarshalYAML(n *yaml.Node) (err error) {
	*p, err = tensile.ParseParameters(yamlfile.File{Path: "configs/rocm/spaces.yaml"}, n)
	return err
}

var spaces = sync.OnceValue(func() (t tables) {
	if err := yaml.Unmarshal(configs.ROCmSpaces, &t); err != nil {
		panic(err) // The file is part of the program.
	}
	return t
})

func (r rule) applies(u unit, t gemm.DType, traits map[string]bool) bool {
	return (r.Units == nil || slices.Contains(r.Units, u)) && (r.Types == nil || slices.Contains(r.Types, t)) &&
		!slices.ContainsFunc(r.Traits, func(trait string) bool { return !traits[trait] })
}

// classify gives a size's class, and the factors by which its k may be split.
func classify(p gemm.Problem, cus int) (class, []int) {
	const tile = 64
	load := float64((p.M+tile-1)/tile) * float64((p.N+tile-1)/tile) * float64(p.Batch) / float64(cus)
	within := func(value, limit float64) bool { return limit == 0 || value <= limit }
	t := spaces()
	c := t.Classes[slices.IndexFunc(t.Classes, func(c class) bool {
		return slices.ContainsFunc(c.When, func(b bounds) bool {
			return within(float64(p.M), b.M) && within(float64(p.N), b.N) && within(float64(min(p.M, p.N)), b.Side) && within(load, b.Load)
		})
	})]
	for _, s := range t.Splits {
		if p.K >= s.K && load <= s.Load {
			return c, s.Factors
		}
	}
	return c, nil
}
