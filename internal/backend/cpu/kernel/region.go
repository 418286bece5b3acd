package kernel

import (
	"cmp"
	"errors"
	"maps"

	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// FitRegion makes one plan of a candidate for all sizes within the default bounds around the guide's problem. Blocks
// and tasks are cut for the largest sizes, and the driver cuts them down for each call.
func (g Guide) FitRegion(c search.Candidate) (Plan, error) {
	centre, err := g.Fit(c)
	if err != nil {
		return centre, err
	}
	if centre.Form.find().fixesSizes() {
		c = with(with(c, directBlocks), search.Candidate{
			"Form": string(defaultForm), "PackX": "none", "PackY": "none", "Split": "none", "PrefetchY": "0",
			"ThreadTile": tileText(Default(g.ISA, g.Problem.Kind, 1).ThreadTile),
		})
	} else if centre.Form == Outer && centre.runsDirectly(ViewOf(g.Problem, centre.Swap)) {
		c = with(c, directBlocks)
	}
	largest := g
	largest.Problem = g.Problem.WithSizes(gemm.DefaultBounds(g.Problem).High)
	if p, err := largest.Fit(c); err == nil {
		return p, nil
	}
	// The candidate's tile may fit the registers only as the centre's sizes cut it down.
	return largest.Fit(with(c, search.Candidate{"ThreadTile": tileText(centre.ThreadTile)}))
}

// CheckRegion says why the plan cannot run every problem of a region, or gives nil.
func (p Plan) CheckRegion(r gemm.Region, isa ISA) error {
	largest := r.Centre.WithSizes(gemm.DefaultBounds(r.Centre).High)
	if err := p.Check(largest, isa); err != nil {
		return err
	}
	switch {
	case p.Form.find().fixesSizes():
		return errors.New("its kernel is for one size")
	case !gemm.DefaultBounds(r.Centre).Contains(r.Low) || !gemm.DefaultBounds(r.Centre).Contains(r.High):
		return errors.New("a region reaches from half to twice its row's sizes at most")
	}
	return p.checkBlocks(ViewOf(r.Centre.WithSizes(r.Low), p.Swap))
}

// GenerateRegion gives the code that runs any problem of a kind by a plan that passed CheckRegion.
func (g Generator) GenerateRegion(kind gemm.Kind, p Plan) Code {
	v := ViewOf(gemm.Problem{Kind: kind}, p.Swap)
	heights := []int{1} // A sliver, where vectors run along the rows.
	for height := range p.ThreadTile[0] {
		heights = append(heights, (height+1)*p.rowUnit(v))
	}
	var all Code
	for _, rows := range heights {
		for cols := range p.ThreadTile[1] {
			problem := gemm.Problem{Kind: kind, M: int64(rows), N: int64(cols + 1)}
			if v.Complex {
				problem.M = int64(intmath.CeilDiv(rows, 2))
			}
			if p.Swap {
				problem.M, problem.N = problem.N, problem.M
			}
			all.merge(g.Generate(problem, p))
		}
	}
	return all
}

// merge adds the tiles that the same plan needs for another problem.
func (c *Code) merge(other Code) {
	if c.Units == nil {
		*c = other
	}
	maps.Copy(c.Units, other.Units)
	for i, tile := range other.Tiles {
		c.Tiles[i] = cmp.Or(c.Tiles[i], tile)
	}
}
