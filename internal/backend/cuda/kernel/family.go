// Package kernel is the CUDA back end's kernel families: their parameters, which of their plans can run, which are
// worth timing first, and how NVRTC builds them. Only a family's own files know its name.
package kernel

import (
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Family names whose kernel a plan runs.
type Family string

// The order of the families is that of their parameters and their seeds.
var families = []family{
	cublasLt{},
	tiled{mma{}},
	tiled{fma{}},
	warpgroups{WGMMA},
	warpgroups{TF32x3},
}

type family interface {
	name() Family
	// parameters are its axes of the search space. Families may share one.
	parameters() []native.Parameter
	// offers reports whether it has kernels for a problem that Refuse lets through.
	offers(problem gemm.Problem, g gpu.GPU) bool
	// fit sets its parameters in a plan and checks it. Those without effect get one value, so that equal plans read alike.
	fit(g Guide, p Plan, c search.Candidate) (Plan, error)
	// check must refuse any numbers that the methods below cannot take: a logic file may hold anything.
	check(p Plan, problem gemm.Problem, g gpu.GPU) error
	layout(p Plan, problem gemm.Problem) Layout
	// clocks guesses the time of the busiest processor.
	clocks(g Guide, p Plan, l Layout) float64
	// seeds are the candidates to start with, best first.
	seeds(g Guide) []search.Candidate
	// describe gives the parameters that choose the kernel, and those that only change its launch.
	describe(p Plan) (code, launch string)
	// template is the file that defines gemmtune_kernel, or "" if nothing is built.
	template() string
	// defines are the template's flags, besides the types, the epilogue and the kind of batch.
	defines(p Plan, problem gemm.Problem) []string
}

// find gives nil for an unknown name.
func (name Family) find() family {
	for _, f := range families {
		if f.name() == name {
			return f
		}
	}
	return nil
}

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	var names []string
	var known []native.Parameter
	for _, f := range families {
		names = append(names, string(f.name()))
		for _, p := range f.parameters() {
			if !slices.ContainsFunc(known, func(k native.Parameter) bool { return k.Name == p.Name }) {
				known = append(known, p)
			}
		}
	}
	known = slices.Insert(known, 0, native.Words("Family", 1, names...), native.Words("Pad", 1, "false", "true"))
	return native.ParseSpace("CUDA", known, path, given)
}
