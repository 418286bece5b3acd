package kernel

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Guide implements search.Guide for one problem on one GPU.
type Guide struct {
	GPU     gpu.GPU
	Problem gemm.Problem
}

// Fit makes a plan of a candidate.
func (g Guide) Fit(c search.Candidate) (Plan, error) {
	p := Plan{Family: Family(c["Family"]), Pad: c["Pad"] == "true"}
	if f := p.Family.find(); f != nil {
		return f.fit(g, p, c)
	}
	return p, errFamily
}

// Assess implements search.Guide.
func (g Guide) Assess(c search.Candidate) (search.Assessment, bool) {
	p, err := g.Fit(c)
	if err != nil {
		return search.Assessment{}, false
	}
	code, _ := p.describe()
	return search.Assessment{ID: p.String(), Family: string(p.Family), Code: code, Build: p.Generated(), Cost: g.cost(p, p.Layout(g.Problem))}, true
}

// Seeds implements search.Guide.
func (g Guide) Seeds() (seeds []search.Candidate) {
	for _, f := range families {
		if Offers(f.name(), g.Problem, g.GPU) {
			seeds = append(seeds, f.seeds(g)...)
		}
	}
	return seeds
}

// fields points at a plan's numbers, by the names of their parameters.
type fields map[string]*int

func (f fields) read(c search.Candidate) {
	for name, number := range f {
		*number, _ = strconv.Atoi(c[name]) // Parse has checked it.
	}
}

func (f fields) candidate(p Plan) search.Candidate {
	c := search.Candidate{"Family": string(p.Family), "Pad": strconv.FormatBool(p.Pad)}
	for name, number := range f {
		c[name] = strconv.Itoa(*number)
	}
	return c
}

// The model of a processor, in clocks and in bytes a clock.
const (
	launchClocks  = 1500
	memoryLatency = 1300
	cacheBytes    = 30
	sharedBytes   = 128
)

type costedPlan struct {
	plan Plan
	cost float64
}

func sortByCost(plans []costedPlan) {
	slices.SortFunc(plans, func(a, b costedPlan) int {
		if a.cost == b.cost {
			return cmp.Compare(a.plan.String(), b.plan.String())
		}
		return cmp.Compare(a.cost, b.cost)
	})
}

// cost guesses a legal plan's time, in clocks. It only puts candidates in order.
func (g Guide) cost(p Plan, l Layout) float64 {
	clocks := p.Family.find().clocks(g, p, l)
	if p.Pad {
		clocks += 2*launchClocks + l.paddedBytes(g.Problem)/g.GPU.Bandwidth*g.GPU.Hz
	}
	problem := g.Problem
	if p.Emulates() { // It is not bound by f32 arithmetic.
		problem.MathMode = gemm.MathXF32
	}
	return launchClocks + overlapped(clocks, g.GPU.Roofline(problem)*g.GPU.Hz)
}

// overlapped is the time of things that go on at once: a little more than the longest.
func overlapped(times ...float64) float64 {
	sum := 0.0
	for _, t := range times {
		sum += t * t * t
	}
	return math.Cbrt(sum)
}

// usableProcessors allows for clusters: each must fit into one group of about 16 processors, and what is left over stays idle.
func (g Guide) usableProcessors(cluster, resident float64) float64 {
	processors := float64(g.GPU.Processors)
	if cluster > 2 {
		processors *= 0.92 * math.Floor(16*resident/cluster) * cluster / (16 * resident)
	}
	return processors
}

func (g Guide) blocks(m, n, split int) float64 {
	p := g.Problem
	return float64(intmath.CeilDiv(int(p.M), m)) * float64(intmath.CeilDiv(int(p.N), n)) * float64(p.Batch) * float64(split)
}
