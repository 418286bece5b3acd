// Package kernel is what a CUDA plan is, which plans can run, and how NVRTC builds our kernels for them.
package kernel

import (
	"fmt"
	"slices"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// Family is whose kernel a plan runs.
type Family string

// The families: cuBLASLt, and our kernel on the tensor cores or on plain arithmetic.
const (
	Lt  Family = "lt"
	MMA Family = "mma"
	FMA Family = "fma"
)

// Overlap says when the next kernel of the stream may start.
type Overlap string

// The overlaps. Any but NoOverlap also lets our kernel start while the one before it ends.
const (
	NoOverlap Overlap = "none"
	Late      Overlap = "late"
	Early     Overlap = "early"
)

// overlaps is in the order of arguments.h.
var overlaps = []Overlap{NoOverlap, Late, Early}

// cuBLASLt's reductions that lose no precision. InPlace is one only where the result has the compute type.
const (
	InPlace       = 1
	InComputeType = 2
)

// Plan is one solution for one problem. Logic files hold plans under these keys.
type Plan struct {
	Family Family `yaml:"Family"`
	// Pad first copies each operand that is not aligned.
	Pad    bool      `yaml:"Pad"`
	Lt     Algorithm `yaml:"Lt,omitempty,flow"`
	Kernel Tiling    `yaml:"Kernel,omitempty,flow"`
}

// Algorithm is a configuration of cuBLASLt, in its own numbers.
type Algorithm struct {
	ID        int `yaml:"Algorithm"`
	Tile      int `yaml:"Tile"`
	SplitK    int `yaml:"SplitK"`
	Reduction int `yaml:"Reduction"`
	Swizzle   int `yaml:"Swizzle"`
	Custom    int `yaml:"Custom"`
	Stages    int `yaml:"Stages"`
	Inner     int `yaml:"Inner"`
	Cluster   int `yaml:"Cluster"`
}

// Attributes points at the numbers, in cuBLASLt's order.
func (a *Algorithm) Attributes() []*int {
	return []*int{&a.ID, &a.Tile, &a.SplitK, &a.Reduction, &a.Swizzle, &a.Custom, &a.Stages, &a.Inner, &a.Cluster}
}

// Tiling is a configuration of our kernel. A worker is a warp for MMA and a thread for FMA.
type Tiling struct {
	// TileM and TileN are a worker's share of the result, and the groups the workers of a block.
	TileM  int `yaml:"TileM"`
	TileN  int `yaml:"TileN"`
	GroupM int `yaml:"GroupM"`
	GroupN int `yaml:"GroupN"`
	GroupK int `yaml:"GroupK"`
	Steps  int `yaml:"Steps"`
	Stages int `yaml:"Stages"`
	// The rest is chosen at the launch, and needs no other build.
	SplitK   int     `yaml:"SplitK"`
	Overlap  Overlap `yaml:"Overlap"`
	Prefetch int     `yaml:"Prefetch"`
}

// Code names the kernel that runs, without how it is launched.
func (p Plan) Code() string {
	name := string(p.Family)
	if p.Pad {
		name = "padded " + name
	}
	if t := p.Kernel; p.Family != Lt {
		return fmt.Sprintf("%s %dx%d by %dx%dx%d steps %d stages %d", name, t.TileM, t.TileN, t.GroupM, t.GroupN, t.GroupK, t.Steps, t.Stages)
	}
	return fmt.Sprintf("%s %d tile %d", name, p.Lt.ID, p.Lt.Tile)
}

// String gives every parameter, so plans that differ read differently.
func (p Plan) String() string {
	if a := p.Lt; p.Family == Lt {
		return fmt.Sprintf("%s stages %d split %d reduction %d swizzle %d custom %d cluster %d inner %d",
			p.Code(), a.Stages, a.SplitK, a.Reduction, a.Swizzle, a.Custom, a.Cluster, a.Inner)
	}
	return fmt.Sprintf("%s split %d overlap %s prefetch %d", p.Code(), p.Kernel.SplitK, p.Kernel.Overlap, p.Kernel.Prefetch)
}

// Numbers is the struct gt_cuda_plan for a problem.
func (p Plan) Numbers(problem gemm.Problem) []int {
	l := p.Layout(problem)
	numbers := []int{
		intmath.BoolToInt(l.A.Padded), intmath.BoolToInt(l.B.Padded), l.A.Alignment, l.B.Alignment, l.BytesD,
		l.BlockM, l.BlockN, l.BlockK, l.Threads, l.Shared, p.Kernel.SplitK, max(0, slices.Index(overlaps, p.Kernel.Overlap)), p.Kernel.Prefetch * l.BlockK,
	}
	for _, attribute := range p.Lt.Attributes() {
		numbers = append(numbers, *attribute)
	}
	return numbers
}
