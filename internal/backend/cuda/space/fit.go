package space

import (
	"math"
	"strconv"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Guide implements search.Guide for one problem on one GPU.
type Guide struct {
	GPU     gpu.GPU
	Problem gemm.Problem
}

// numbers points at the numbers of a plan's family, by the names of their parameters.
func numbers(p *kernel.Plan) map[string]*int {
	if a := &p.Lt; p.Family == kernel.Lt {
		return map[string]*int{
			"LtAlgorithm": &a.ID, "LtTile": &a.Tile, "LtStages": &a.Stages, "LtSplitK": &a.SplitK,
			"LtSwizzle": &a.Swizzle, "LtCustom": &a.Custom, "LtCluster": &a.Cluster, "LtInner": &a.Inner,
		}
	}
	t := &p.Kernel
	return map[string]*int{
		"TileM": &t.TileM, "TileN": &t.TileN, "GroupM": &t.GroupM, "GroupN": &t.GroupN, "GroupK": &t.GroupK,
		"Steps": &t.Steps, "Stages": &t.Stages, "SplitK": &t.SplitK, "Prefetch": &t.Prefetch,
	}
}

// Candidate undoes Fit.
func Candidate(p kernel.Plan) search.Candidate {
	c := search.Candidate{"Family": string(p.Family), "Pad": strconv.FormatBool(p.Pad), "Overlap": string(p.Kernel.Overlap)}
	for name, number := range numbers(&p) {
		c[name] = strconv.Itoa(*number)
	}
	if p.Lt.Reduction == kernel.InPlace {
		c["LtReduction"] = "inplace"
	}
	return c
}

// Fit makes a candidate a plan. Parameters that have no effect get one value, so that equal plans read alike.
func (g Guide) Fit(c search.Candidate) (kernel.Plan, error) {
	p := kernel.Plan{Family: kernel.Family(c["Family"]), Pad: c["Pad"] == "true"}
	for name, number := range numbers(&p) {
		*number, _ = strconv.Atoi(c[name])
	}
	if p.Family != kernel.Lt {
		p.Kernel.Overlap = kernel.Overlap(c["Overlap"])
		return g.fitKernel(p)
	}
	switch {
	case p.Lt.SplitK == 0 || p.Lt.SplitK == 1:
		p.Lt.SplitK = 1
	case c["LtReduction"] == "inplace":
		p.Lt.Reduction = kernel.InPlace
	default:
		p.Lt.Reduction = kernel.InComputeType
	}
	return p, p.Check(g.Problem, g.GPU)
}

func (g Guide) fitKernel(p kernel.Plan) (kernel.Plan, error) {
	t := &p.Kernel
	if !kernel.Clusters(g.GPU) {
		t.Overlap, t.SplitK = kernel.NoOverlap, 1
	}
	if t.SplitK == 0 {
		t.SplitK = g.bestSplit(p)
	}
	if err := p.Check(g.Problem, g.GPU); err != nil {
		return p, err
	}
	l := p.Layout(g.Problem)
	// Stages beyond the tiles would stay empty.
	t.Stages, t.Prefetch = min(t.Stages, l.Tiles+1), min(t.Prefetch, l.Tiles)
	if t.Overlap == kernel.NoOverlap || p.Pad {
		t.Prefetch = 0
	}
	return p, nil
}

func (g Guide) bestSplit(p kernel.Plan) int {
	best, lowest := 1, math.Inf(1)
	for p.Kernel.SplitK = 1; p.Kernel.SplitK <= kernel.MostSplit; p.Kernel.SplitK++ {
		if p.Check(g.Problem, g.GPU) != nil {
			continue
		}
		cost := g.Cost(p)
		if cost > 2*lowest {
			break
		} else if cost < lowest {
			best, lowest = p.Kernel.SplitK, cost
		}
	}
	return best
}

// Assess implements search.Guide.
func (g Guide) Assess(c search.Candidate) (search.Assessment, bool) {
	p, err := g.Fit(c)
	if err != nil {
		return search.Assessment{}, false
	}
	return search.Assessment{ID: p.String(), Family: string(p.Family), Code: p.Code(), Build: p.Family != kernel.Lt, Cost: g.Cost(p)}, true
}
