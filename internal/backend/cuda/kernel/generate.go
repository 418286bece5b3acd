package kernel

import (
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

//go:embed cu
var templates embed.FS

//go:embed c
var tool embed.FS

// Sources are the kernels. The host's code includes arguments.h from among them.
var Sources = cc.Embedded(templates)

// Generator builds kernels for one GPU.
type Generator struct {
	// Sources are those of this package, unless a test has put a faulty kernel in.
	Sources *cc.Tree
	GPU     gpu.GPU
	host    cc.Compiler
	nvrtc   cc.Compiler
	library gpu.Library
}

// NewGenerator builds the program that runs NVRTC. Kernels go into the compiler's cache.
func NewGenerator(ctx context.Context, compiler cc.Compiler, nvrtc gpu.Library, g gpu.GPU) (Generator, error) {
	program, err := compiler.Program(ctx, "nvrtc", []cc.Unit{{Tree: cc.Embedded(tool), File: "compile.c"}}, "-ldl")
	return Generator{Sources, g, compiler, compiler.Through(program, nvrtc.Path), nvrtc}, err
}

// Pad is the unit that pads an operand.
func (g Generator) Pad() cc.Unit { return cc.Unit{Tree: g.Sources, File: "pad.cu"} }

// Unit is the kernel of a Generated plan.
func (g Generator) Unit(p gemm.Problem, plan Plan) cc.Unit {
	f := plan.Family.find()
	epilogue, _ := gemm.EpilogueNamed(p.Epilogue)
	flags := defines(map[string]int{
		"IN_TYPE": p.AType.Info().CUDAType, "OUT_TYPE": p.CType.Info().CUDAType,
		"EPILOGUE": epilogue.LtNumber, "POINTERS": intmath.BoolToInt(p.Pointers),
	})
	flags = append(flags, f.defines(plan, p)...)
	slices.Sort(flags)
	return cc.Unit{Tree: g.Sources, File: f.template(), Flags: flags}
}

func defines(constants map[string]int) (flags []string) {
	for name, value := range constants {
		flags = append(flags, fmt.Sprintf("-D%s=%d", name, value))
	}
	return flags
}

// Dir is the folder of built kernels.
func (g Generator) Dir() string { return g.host.Dir }

// Name is the file that a unit is built into.
func (g Generator) Name(u cc.Unit) string {
	return fileio.Key(u.Key(), g.library.FileVersion(), fmt.Sprint(g.library.Version, g.GPU.Capability)) + ".cubin"
}

// Build compiles a unit, unless that has been done, and returns the path of its code.
func (g Generator) Build(ctx context.Context, u cc.Unit) (string, error) {
	source, err := g.host.Path(u.Tree, u.File)
	if err != nil {
		return "", err
	}
	architecture := fmt.Sprint("--gpu-architecture=sm_", g.GPU.Capability)
	if u.File == wgmmaTemplate {
		architecture += "a" // It has the instructions that later GPUs lack.
	}
	flags := []string{"-std=c++17", "-default-device", architecture, "-I" + filepath.Dir(source)}
	// Without these, NVRTC reads declarations that we do not use, and starts the driver to find a cache of its own.
	if g.library.Version >= 12040 {
		flags = append(flags, "--minimal")
	}
	if g.library.Version >= 12090 {
		flags = append(flags, "--no-cache")
	}
	return g.nvrtc.Link(ctx, g.Name(u), []string{u.File}, append(flags, u.Flags...)...)
}

// StreamKernels builds the kernel that reads and writes memory for each GPU of a system, and returns their paths.
func StreamKernels(ctx context.Context, compiler cc.Compiler, system gpu.System) ([]string, error) {
	paths := make([]string, len(system.GPUs))
	for i, device := range system.GPUs {
		g, err := NewGenerator(ctx, compiler, system.NVRTC, device)
		if err == nil {
			paths[i], err = g.Build(ctx, cc.Unit{Tree: g.Sources, File: "stream.cu"})
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
