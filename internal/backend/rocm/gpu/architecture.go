// Package gpu knows AMD's architectures, and finds out which GPU a machine has. It never guesses one.
package gpu

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// Architecture is an entry of configs/rocm/devices.yaml, which explains the fields.
type Architecture struct {
	GFX           string
	Library       string
	FormerLibrary string `yaml:"former_library"`
	Products      map[string]int
	DeviceIDs     []string `yaml:"device_ids"`
	TypicalCUs    int      `yaml:"typical_cus"`
	OwnLogic      []int    `yaml:"own_logic"`
	Wave32        bool
	Vector        map[string]float64
	Packed        map[string]float64
	Matrix        map[string]MatrixUnit
}

// MatrixUnit is what the matrix instructions of an architecture do for one input type.
type MatrixUnit struct {
	Rate         float64
	Instructions [][4]int
}

var architectures = sync.OnceValue(func() (all []Architecture) {
	if err := yaml.Unmarshal(configs.ROCmDevices, &all); err != nil {
		panic(err) // The file is part of the program.
	}
	return all
})

// Named finds an architecture by a product name, its library name or its gfx id. cus is what the name says about
// compute units, or 0.
func Named(name string) (a Architecture, cus int, err error) {
	name, _, _ = strings.Cut(strings.ToLower(name), ":") // gfx90a:xnack-
	var names []string
	for _, a := range architectures() {
		if cus, known := a.Products[name]; known || name == a.GFX || name == a.Library {
			return a, cus, nil
		}
		names = slices.Concat(names, []string{a.Library}, slices.Sorted(maps.Keys(a.Products)))
	}
	return a, 0, fault.Input("the GPU %q is unknown; use a gfx id such as gfx90a, hip, or one of %s", name, strings.Join(names, ", "))
}

// rateKey is a kind's key in the tables of rates and instructions.
func rateKey(k gemm.Kind) string { return cmp.Or(k.MathMode, string(k.AType.Info().Real)) }

// HalfSum reports whether a kind accumulates in 16 bits.
func HalfSum(k gemm.Kind) bool { return k.ComputeType.Size() == 2 }

// Instructions are the matrix instructions that serve a kind. MFMA always accumulates in 32 bits or more.
func (a Architecture) Instructions(k gemm.Kind) [][4]int {
	if HalfSum(k) && !a.Wave32 {
		return nil
	}
	return a.Matrix[rateKey(k)].Instructions
}

// GPU is one device. Its numbers are 0 where they are unknown.
type GPU struct {
	Architecture
	// Name is the product's.
	Name     string
	CUs, MHz int
	// APU is nil where it is unknown whether the GPU shares its package with the CPU.
	APU *bool
}

// Peak is the most GFLOP/s that any kernel can reach on a kind, or 0 where it is unknown.
func (g GPU) Peak(k gemm.Kind) float64 {
	key := rateKey(k)
	return g.gflops(max(g.Vector[key], g.Packed[key], g.Matrix[key].Rate))
}

// UnitPeak is the peak of the matrix or the vector unit, which efficiency in rocBLAS's logic is a share of.
func (g GPU) UnitPeak(k gemm.Kind, matrix bool) float64 {
	if rate := g.Vector[rateKey(k)]; !matrix && rate > 0 {
		return g.gflops(rate)
	}
	return g.Peak(k)
}

func (g GPU) gflops(rate float64) float64 { return rate * float64(g.CUs) * float64(g.MHz) / 1000 }
