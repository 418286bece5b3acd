package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Lt is the family of cuBLASLt's own kernels. Its candidates come from a survey on the device, through DeviceSeeds.
const Lt Family = "lt"

type cublasLt struct{}

func (cublasLt) name() Family                        { return Lt }
func (cublasLt) offers(gemm.Problem, gpu.GPU) bool   { return true }
func (cublasLt) seeds(Guide) []search.Candidate      { return nil }
func (cublasLt) template() string                    { return "" }
func (cublasLt) defines(Plan, gemm.Problem) []string { return nil }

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

func (a *Algorithm) fields() fields {
	return fields{
		"LtAlgorithm": &a.ID, "LtTile": &a.Tile, "LtStages": &a.Stages, "LtSplitK": &a.SplitK,
		"LtSwizzle": &a.Swizzle, "LtCustom": &a.Custom, "LtCluster": &a.Cluster, "LtInner": &a.Inner,
	}
}

func (cublasLt) parameters() []native.Parameter {
	return []native.Parameter{
		native.Numbers("LtAlgorithm", 4, 0, 0, 9999),
		native.Numbers("LtTile", 4, 0, 0, 9999),
		native.Numbers("LtStages", 4, 0, 0, 9999),
		native.Numbers("LtSplitK", 3, 1, -1, 9999),
		native.Words("LtReduction", 1, "compute", "inplace"),
		native.Numbers("LtSwizzle", 1, 0, 0, 1),
		native.Numbers("LtCustom", 4, 0, 0, 9999),
		native.Numbers("LtCluster", 4, 0, 0, 9999),
		native.Numbers("LtInner", 2, 0, 0, 9999),
	}
}

func (cublasLt) describe(p Plan) (code, launch string) {
	a := p.Lt
	return fmt.Sprintf("%d tile %d", a.ID, a.Tile), fmt.Sprintf("stages %d split %d reduction %d swizzle %d custom %d cluster %d inner %d",
		a.Stages, a.SplitK, a.Reduction, a.Swizzle, a.Custom, a.Cluster, a.Inner)
}

// Two of cuBLASLt's reduction schemes.
const (
	InPlace       = 1
	InComputeType = 2
)

// Reductions is the set of schemes that keep a kind's precision.
func Reductions(k gemm.Kind) int {
	if k.CType == k.ComputeType {
		return InPlace | InComputeType
	}
	return InComputeType
}

func (cublasLt) fit(g Guide, p Plan, c search.Candidate) (Plan, error) {
	p.Lt.fields().read(c)
	switch {
	case p.Lt.SplitK == 0 || p.Lt.SplitK == 1:
		p.Lt.SplitK = 1
	case c["LtReduction"] == "inplace":
		p.Lt.Reduction = InPlace
	default:
		p.Lt.Reduction = InComputeType
	}
	return p, p.Check(g.Problem, g.GPU)
}

func (f cublasLt) check(p Plan, problem gemm.Problem, _ gpu.GPU) error {
	switch {
	case p.Lt.Reduction&^Reductions(problem.Kind) != 0:
		return errReduction
	case p != Plan{Family: Lt, Pad: p.Pad, Lt: p.Lt}:
		return errRange
	case p.Pad && !f.layout(p, problem).canPad(problem):
		return errPad
	}
	return nil
}

func (cublasLt) layout(p Plan, problem gemm.Problem) Layout { return p.alignments(problem) }

func (cublasLt) clocks(g Guide, p Plan, _ Layout) float64 {
	tile := [2]int{min(64, int(g.Problem.M)), min(64, int(g.Problem.N))}
	if p.Lt.Tile > 0 && p.Lt.Tile <= len(ltTiles()) {
		tile = ltTiles()[p.Lt.Tile-1]
	}
	m, n := float64(tile[0]), float64(tile[1])
	split := max(1, p.Lt.SplitK)
	waves := math.Ceil(g.blocks(tile[0], tile[1], split) / float64(g.GPU.Processors))
	depth := math.Ceil(float64(g.Problem.K)/float64(64*split))*64 + 128
	loads := (m + n) * float64(g.Problem.AType.Size()) / (2 * cacheBytes)
	clocks := waves*depth*overlapped(m*n/g.GPU.Rates().For(g.Problem.Kind), loads) + 2*memoryLatency
	if split > 1 {
		clocks += 2*launchClocks + g.blocks(1, 1, split)*8/(cacheBytes*float64(g.GPU.Processors))
	}
	return clocks
}

// ltTiles gives the rows and columns of cuBLASLt's tiles, from number 1. After the first few they follow a rule.
var ltTiles = sync.OnceValue(func() [][2]int {
	tiles := [][2]int{
		{8, 8}, {8, 16}, {16, 8}, {8, 32}, {16, 16}, {32, 8}, {8, 64}, {16, 32}, {32, 16}, {64, 8}, {32, 32}, {32, 64}, {64, 32},
		{32, 128}, {64, 64}, {128, 32}, {64, 128}, {128, 64}, {64, 256}, {128, 128}, {256, 64}, {64, 512}, {128, 256}, {256, 128},
		{512, 64}, {64, 96}, {96, 64}, {96, 128}, {128, 160}, {160, 128}, {192, 128}, {128, 192}, {128, 96}, {32, 256}, {256, 32},
	}
	for _, rule := range []struct{ down, across, area int }{{8, 64, 192 * 256}, {64, 8, 256 * 256}} {
		for m := rule.down; m <= 768; m += rule.down {
			for n := rule.across; n <= 768 && m*n <= rule.area; n += rule.across {
				if !slices.Contains(tiles, [2]int{m, n}) {
					tiles = append(tiles, [2]int{m, n})
				}
			}
		}
	}
	return tiles
})

// maxDeviceSeeds is more than a search of some seconds reaches.
const maxDeviceSeeds = 4000

// DeviceSeeds puts what cuBLASLt offers in order: its heuristics, then the rest by their guessed cost.
// A configuration that leaves most of the GPU idle also comes with k split.
func (g Guide) DeviceSeeds(heuristics, others []Algorithm, pad bool) (seeds []search.Candidate) {
	var all []costedPlan
	for _, a := range heuristics {
		all = append(all, costedPlan{plan: Plan{Family: Lt, Pad: pad, Lt: a}})
	}
	for _, a := range others {
		p := Plan{Family: Lt, Pad: pad, Lt: a}
		l := p.Layout(g.Problem)
		best := costedPlan{p, g.cost(p, l)}
		all = append(all, best)
		for _, p.Lt.SplitK = range []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 64} {
			if cost := g.cost(p, l); cost < 0.9*best.cost {
				best = costedPlan{p, cost}
			}
		}
		if best.plan.Lt != a {
			all = append(all, best)
		}
	}
	// The guess is rough, so costs within a tenth of each other keep the survey's order.
	grade := func(x costedPlan) float64 { return math.Floor(10 * math.Log(1+x.cost)) }
	slices.SortStableFunc(all, func(a, b costedPlan) int { return cmp.Compare(grade(a), grade(b)) })
	for _, x := range all[:min(len(all), maxDeviceSeeds)] {
		c := x.plan.Lt.fields().candidate(x.plan)
		if x.plan.Lt.Reduction == InPlace {
			c["LtReduction"] = "inplace"
		}
		seeds = append(seeds, c)
	}
	return seeds
}
