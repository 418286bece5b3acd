package kernel

import (
	"errors"
	"slices"
	"sort"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// tokensFirst orders the dimensions. A row-major program's tokens or rows are n.
var tokensFirst = []int{1, 0, 2}

// WidestBounds are those within which a plan that passed Check can be launched as it was built for centre. Whether
// cuBLASLt takes a size, only the device can tell.
func (p Plan) WidestBounds(centre gemm.Problem, g gpu.GPU) gemm.Bounds {
	l, wanted := p.Layout(centre), gemm.DefaultBounds(centre)
	b := gemm.Bounds{Low: centre.Sizes(), High: centre.Sizes(), SameAlignment: true}
	if !l.reaches(centre, b.High, g) {
		return b
	}
	for _, d := range tokensFirst {
		// A vector has kernels of its own, here and in cuBLAS.
		if b.Low[d] == 1 {
			continue
		}
		b.Low[d] = max(2, wanted.Low[d])
		b.High[d] += int64(sort.Search(int(wanted.High[d]-b.High[d]), func(i int) bool {
			high := b.High
			high[d] += int64(i) + 1
			return !l.reaches(centre, high, g)
		}))
	}
	return b
}

// reaches reports whether the workspace, the shared memory and the grid suffice for all sizes up to some.
func (l Layout) reaches(p gemm.Problem, high gemm.Sizes, g gpu.GPU) bool {
	p.M, p.N, p.K = high[0], high[1], high[2]
	if l.paddedBytes(p) > float64(Workspace(p)) {
		return false
	}
	if l.Threads == 0 {
		return true
	}
	blocks := max(intmath.CeilDiv(int(p.M), l.BlockM), intmath.CeilDiv(int(p.N), l.BlockN))
	return l.sharedAt(p.K) <= g.BlockShared && blocks <= maxGrid && slices.Max(high[:]) <= maxSize
}

// CheckRegion says why the plan cannot run every problem of a region, or gives nil.
func (p Plan) CheckRegion(r gemm.Region, g gpu.GPU) error {
	if err := p.Check(r.Centre, g); err != nil {
		return err
	}
	switch widest := p.WidestBounds(r.Centre, g); {
	case !r.SameAlignment:
		return errors.New("its kernel is built for one alignment, so its region needs SameAlignment")
	case !widest.Contains(r.Low) || !widest.Contains(r.High):
		return errors.New("its region can reach no further than " + widest.String())
	}
	return nil
}
