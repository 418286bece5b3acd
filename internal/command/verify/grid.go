package verify

import (
	"fmt"
	"math/big"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

// Case is one product that is checked.
type Case struct {
	// ID is the kind, the subject and a number. It is the same in every run on a machine.
	ID      string   `json:"id"`
	Subject string   `json:"subject"`
	Job     gemm.Job `json:"problem"`
}

// group is cases that share their kernels, so that one process should run them.
type group []Case

func (g *group) add(name, subject string, number int, job gemm.Job) {
	job.BetaClass, job.Calls = gemm.ClassOf(job.Beta, 0), 1
	*g = append(*g, Case{fmt.Sprintf("%s/%s/%d", name, subject, number), subject, job})
}

// kinds are those that our kernels take: input and result types, in every transposition.
func kinds() (all []gemm.Kind) {
	for _, types := range [][3]gemm.DType{
		{gemm.F32, gemm.F32, gemm.F32}, {gemm.F64, gemm.F64, gemm.F64}, {gemm.F16, gemm.F16, gemm.F32},
		{gemm.F16, gemm.F32, gemm.F32}, {gemm.BF16, gemm.BF16, gemm.F32}, {gemm.BF16, gemm.F32, gemm.F32},
	} {
		for _, a := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
			for _, b := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
				all = append(all, gemm.Kind{AType: types[0], BType: types[0], CType: types[1], ComputeType: types[2], TransA: a, TransB: b})
			}
		}
	}
	return all
}

func primeFrom(n int64) int64 {
	for !big.NewInt(n).ProbablyPrime(0) {
		n++
	}
	return n
}

// around gives the sizes that matter to a tile's edge: 1, both sides of it, and a prime past two tiles.
func around(edge int64) []int64 {
	return slices.Compact([]int64{1, max(1, edge-1), edge, edge + 1, primeFrom(2*edge + 2)})
}

// Each list has a length that shares no factor with the others' or with the sizes' five, so all of them meet.
var (
	scalars = [][2]gemm.Scalar{{1, 0}, {1, 1}, {-1, 0.5}, {0, 1}, {0.375, -1}, {0, 0}, {-2, 0}}
	// gaps are added to lda, ldb and ldc.
	gaps    = [][3]int64{{0, 0, 0}, {1, 0, 3}, {0, 0, 0}, {8, 8, 8}}
	batches = []int64{1, 1, 3}
)

// dressed gives a size the layout, the batch and the scalars that its place in the grid has.
func dressed(p gemm.Problem, place int) gemm.Job {
	gap := gaps[place%len(gaps)]
	p.Batch = batches[place%len(batches)]
	p = p.Packed()
	p.LDA, p.LDB, p.LDC, p.LDD = p.LDA+gap[0], p.LDB+gap[1], p.LDC+gap[2], 0
	p.StrideA, p.StrideB, p.StrideC, p.StrideD = gemm.Omitted, gemm.Omitted, p.LDC*p.N+gap[0], gemm.Omitted
	if place%2 == 1 {
		p.StrideB = 0 // One B for the whole batch.
	}
	s := scalars[place%len(scalars)]
	return gemm.Job{Problem: p.Normal(), Alpha: s[0], Beta: s[1]}
}

// deep are the values of k at which the growth of the error is looked at.
var deep = []int64{257, 1031, 4099, 16411}

// kernelGroups crosses the sizes around each subject's edges.
func kernelGroups(v backend.Verifier, wanted func(gemm.Kind) bool) (groups []group, err error) {
	for _, kind := range slices.DeleteFunc(kinds(), func(k gemm.Kind) bool { return !wanted(k) }) {
		subjects, err := v.Subjects(kind)
		if err != nil {
			return nil, err
		}
		for _, s := range subjects {
			var sizes [][3]int64
			for _, m := range around(s.Edges[0]) {
				for _, n := range around(s.Edges[1]) {
					for _, k := range around(s.Edges[2]) {
						sizes = append(sizes, [3]int64{m, n, k})
					}
				}
			}
			for _, k := range deep {
				sizes = append(sizes, [3]int64{s.Edges[0] + 1, s.Edges[1] + 1, k})
			}
			var g group
			for place, size := range sizes {
				if job := dressed(gemm.Problem{Kind: kind, M: size[0], N: size[1], K: size[2]}, place); s.Serves(job.Problem) {
					g.add(kind.Name(), s.Name, place, job)
				}
			}
			groups = append(groups, g)
		}
	}
	return groups, nil
}

// libraryGroups tries each entry with several scalars, and then the calls that differ from it the least, since those
// must not be taken for it.
func libraryGroups(v backend.Verifier, wanted func(gemm.Kind) bool) (groups []group, err error) {
	entries, err := v.Entries()
	for i, p := range entries {
		if !wanted(p.Kind) {
			continue
		}
		var g group
		name := fmt.Sprintf("%s.%d", p.Name(), i)
		own := map[gemm.BetaClass]gemm.Scalar{gemm.BetaOne: 1, gemm.BetaOther: -2}[p.BetaClass]
		for _, alpha := range []gemm.Scalar{1, -2} {
			g.add(name, backend.LibraryEntry, len(g), gemm.Job{Problem: p, Alpha: alpha, Beta: own})
		}
		g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: p, Alpha: 0, Beta: own})
		for _, beta := range []gemm.Scalar{0, 1, -2} {
			if beta != own {
				g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: p, Alpha: 1, Beta: beta})
			}
		}
		for _, near := range neighbours(p) {
			g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: near, Alpha: 1, Beta: own})
		}
		groups = append(groups, g)
	}
	return groups, err
}

func neighbours(p gemm.Problem) (all []gemm.Problem) {
	step := int64(1)
	if p.AType == gemm.I8 {
		step = 4 // cuBLAS takes no other sizes.
	}
	for _, d := range gemm.Dimensions {
		if p.Size(d) > step {
			all = append(all, p.Resized(d, p.Size(d)-step))
		}
	}
	wide := p.Packed()
	wide.LDA, wide.StrideA = p.LDA+4, gemm.Omitted
	return append(all, wide.Normal())
}
