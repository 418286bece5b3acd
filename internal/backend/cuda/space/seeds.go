package space

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/tuning/search"
)

// mostProspects is more than a search of some seconds reaches.
const mostProspects = 4000

// lists are the values that a family's seeds are drawn from.
type lists struct {
	family                                        kernel.Family
	tileM, tileN, groupM, groupN, groupK, threads []int
	// most is how many seeds the family gets at most.
	most int
}

var seedLists = []lists{
	{kernel.MMA, []int{1, 2, 3, 4}, []int{1, 2, 3, 4, 5, 6, 7, 8}, []int{1, 2, 4, 8}, []int{1, 2, 4}, []int{1, 2, 4, 8, 16}, []int{4, 8, 16}, 40},
	{kernel.FMA, []int{1, 2, 4, 8}, []int{1, 2, 4, 8}, []int{1, 2, 4, 8, 16, 32, 64}, []int{1, 2, 4, 8, 16}, []int{1, 4, 8, 16, 32, 64}, []int{128, 256}, 12},
}

// shapes gives the ways to divide a block among its workers, except blocks that lie mostly outside the result.
func (g Guide) shapes(l lists) iter.Seq[kernel.Plan] {
	return func(yield func(kernel.Plan) bool) {
		p := kernel.Plan{Family: l.family, Kernel: kernel.Tiling{Steps: 1, Stages: 2, SplitK: 1, Overlap: kernel.Early}}
		t := &p.Kernel
		for _, t.TileM = range l.tileM {
			for _, t.TileN = range l.tileN {
				for _, t.GroupM = range l.groupM {
					for _, t.GroupN = range l.groupN {
						for _, t.GroupK = range l.groupK {
							if slices.Contains(l.threads, t.GroupM*t.GroupN*t.GroupK) && g.snug(p) && !yield(p) {
								return
							}
						}
					}
				}
			}
		}
	}
}

func (g Guide) snug(p kernel.Plan) bool {
	l, t := p.Layout(g.Problem), p.Kernel
	return (t.TileM*t.GroupM == 1 || l.BlockM < 2*int(g.Problem.M)) && (t.TileN*t.GroupN == 1 || l.BlockN < 2*int(g.Problem.N)) &&
		(t.GroupK == 1 || l.BlockK < 2*int(g.Problem.K))
}

type guess struct {
	plan kernel.Plan
	cost float64
}

// pipelined gives a shape the steps, stages and split that look best.
func (g Guide) pipelined(shape kernel.Plan) guess {
	best := guess{cost: math.Inf(1)}
	for _, shape.Kernel.Steps = range []int{1, 2, 4, 8} {
		for _, shape.Kernel.Stages = range []int{3, 5} {
			shape.Kernel.SplitK = 0
			if p, err := g.fitKernel(shape); err == nil && g.Cost(p) < best.cost {
				best = guess{p, g.Cost(p)}
			}
		}
	}
	return best
}

// Seeds implements search.Guide with our own kernels: the best guess for each size of block, best first.
func (g Guide) Seeds() []search.Candidate {
	var seeds []search.Candidate
	paddings := []bool{false}
	if (kernel.Plan{Family: kernel.Lt, Pad: true}).Check(g.Problem, g.GPU) == nil {
		paddings = append(paddings, true)
	}
	for _, l := range seedLists {
		if !kernel.Offers(l.family, g.Problem.Kind, g.GPU) {
			continue
		}
		var lines [][]guess
		for _, pad := range paddings {
			lines = append(lines, g.guesses(l, pad))
		}
		for place := range l.most {
			for _, line := range lines {
				if place < len(line) {
					seeds = append(seeds, launches(line[place].plan)...)
				}
			}
		}
	}
	return seeds
}

func (g Guide) guesses(l lists, pad bool) []guess {
	bests := map[[3]int]guess{}
	for shape := range g.shapes(l) {
		shape.Pad = pad
		layout := shape.Layout(g.Problem)
		size := [3]int{layout.BlockM, layout.BlockN, layout.Threads}
		if next, old := g.pipelined(shape), bests[size]; next.cost < cmp.Or(old.cost, math.Inf(1)) {
			bests[size] = next
		}
	}
	return slices.SortedFunc(maps.Values(bests), func(a, b guess) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.plan.String(), b.plan.String()))
	})
}

// launches gives a kernel a few ways to be launched, since they cost no build. The first follows its tile when that changes.
func launches(p kernel.Plan) (all []search.Candidate) {
	split := p.Kernel.SplitK
	p.Kernel.Prefetch = 4
	for _, p.Kernel.SplitK = range []int{0, 2 * split, max(1, split/2)} {
		all = append(all, Candidate(p))
	}
	p.Kernel.SplitK, p.Kernel.Overlap = 0, kernel.Late
	return append(all, Candidate(p))
}

// Prospects puts what cuBLASLt offers in order: its heuristics, then the rest by their guessed cost.
// A configuration that leaves most of the GPU idle also comes with k split.
func (g Guide) Prospects(heuristics, others []kernel.Algorithm, pad bool) []search.Candidate {
	var guesses []guess
	for _, a := range heuristics {
		guesses = append(guesses, guess{plan: kernel.Plan{Family: kernel.Lt, Pad: pad, Lt: a}})
	}
	for _, a := range others {
		p := kernel.Plan{Family: kernel.Lt, Pad: pad, Lt: a}
		whole := guess{p, g.Cost(p)}
		best := whole
		for _, p.Lt.SplitK = range []int{2, 3, 4, 6, 8, 12, 16, 24, 32, 64} {
			if cost := g.Cost(p); cost < 0.9*best.cost {
				best = guess{p, cost}
			}
		}
		if guesses = append(guesses, whole); best != whole {
			guesses = append(guesses, best)
		}
	}
	// The guess is rough, so within a tenth the survey's scattered order stays.
	grade := func(x guess) float64 { return math.Floor(10 * math.Log(1+x.cost)) }
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(grade(a), grade(b)) })
	var prospects []search.Candidate
	for _, x := range guesses[:min(len(guesses), mostProspects)] {
		prospects = append(prospects, Candidate(x.plan))
	}
	return prospects
}
