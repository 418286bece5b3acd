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
	Global         yaml.Node
	Initialization map[string]string
	Classes        []class
	Splits         []split
	Limits         struct {
		TileBytes   map[unit]int `yaml:"tile_bytes"`
		ThreadBytes int          `yaml:"thread_bytes"`
	}
	Waves       map[unit][][2]int
	Replacement struct {
		Kind    string
		M, N, K int64
		MinK    int64 `yaml:"min_k"`
	}
	Rules []rule
}

type class struct {
	Name        string
	When        []bounds
	Narrow      bool
	Tiles       [][2]int
	ThreadTiles [][2]int `yaml:"thread_tiles"`
	WorkGroups  [][3]int `yaml:"work_groups"`
}

// bounds are upper limits. Zero is none.
type bounds struct{ M, N, Side, Load float64 }

type split struct {
	K       int64
	Load    float64
	Factors []int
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
	Units  []unit
	Types  []gemm.DType
	Traits []string
	Set    parameters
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
	inBounds := func(b bounds) bool {
		return within(float64(p.M), b.M) && within(float64(p.N), b.N) && within(float64(min(p.M, p.N)), b.Side) && within(load, b.Load)
	}
	t := spaces()
	at := slices.IndexFunc(t.Classes, func(c class) bool { return slices.ContainsFunc(c.When, inBounds) })
	for _, s := range t.Splits {
		if p.K >= s.K && load <= s.Load {
			return t.Classes[at], s.Factors
		}
	}
	return t.Classes[at], nil
}
