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
	// ID is the kind, the kernel and a number. It is the same in every run on a machine.
	ID     string   `json:"id"`
	Kernel string   `json:"subject"`
	Job    gemm.Job `json:"problem"`
}

// group is cases that share their kernels, so that one process should run them.
type group []Case

func (g *group) add(name, kernel string, number int, job gemm.Job) {
	job.BetaClass = gemm.ClassOf(job.Beta, job.BetaImag)
	job.Calls = 1
	*g = append(*g, Case{fmt.Sprintf("%s/%s/%d", name, kernel, number), kernel, job})
}

// kinds has each input type with a result of its own type or its accumulator's, in every transposition, and then
// the other routines.
func kinds() (all []gemm.Kind) {
	for _, t := range gemm.Types() {
		ops := []gemm.Op{gemm.NoTrans, gemm.Trans}
		if t.Type.Complex() {
			ops = append(ops, gemm.ConjTrans)
		}
		for _, result := range slices.Compact([]gemm.DType{t.Type, t.Accumulator}) {
			for _, a := range ops {
				for _, b := range ops {
					all = append(all, gemm.Kind{AType: t.Type, BType: t.Type, CType: result, ComputeType: t.Accumulator, TransA: a, TransB: b})
				}
			}
		}
	}
	return append(all, routineKinds()...)
}

func routineKinds() (all []gemm.Kind) {
	for _, r := range gemm.Routines() {
		for _, t := range r.Types {
			for _, op := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
				kind := gemm.RoutineKind(r.Routine, t, op)
				all = append(all, kind)
				if !r.Routine.Triangular() {
					kind.TransB = gemm.Trans // For gemv, x then has gaps.
					all = append(all, kind)
				}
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
	// imaginaryParts are those of a complex alpha and beta.
	imaginaryParts = [][2]gemm.Scalar{{0, 0}, {0.5, 0}, {0, 0}, {0, -0.25}, {0, 0}, {-1, 1}, {0, 0}, {2, 0}, {0, 0}, {0, 0}, {0.25, 0.5}}
	// gaps are added to lda, ldb and ldc.
	gaps    = [][3]int64{{0, 0, 0}, {1, 0, 3}, {0, 0, 0}, {8, 8, 8}}
	batches = []int64{1, 1, 3}
)

// gridJob gives a size the layout, the batch and the scalars that its place in the grid has.
func gridJob(p gemm.Problem, place int) gemm.Job {
	gap := gaps[place%len(gaps)]
	p.Batch = batches[place%len(batches)]
	if !p.Routine.IsGEMM() {
		p.Batch = 1
	}
	p = p.Packed()
	p.LDA, p.LDB, p.LDC, p.LDD = p.LDA+gap[0], p.LDB+gap[1], p.LDC+gap[2], 0
	p.StrideA, p.StrideB, p.StrideC, p.StrideD = gemm.Omitted, gemm.Omitted, p.LDC*p.N+gap[0], gemm.Omitted
	if place%2 == 1 {
		p.StrideB = 0 // One B for the whole batch.
	}
	s := scalars[place%len(scalars)]
	job := gemm.Job{Problem: p.Normal(), Alpha: s[0], Beta: s[1]}
	if p.AType.Complex() {
		imaginary := imaginaryParts[place%len(imaginaryParts)]
		job.AlphaImag, job.BetaImag = imaginary[0], imaginary[1]
	}
	return job
}

// deepKs are the values of k at which the growth of the error is looked at.
var deepKs = []int64{257, 1031, 4099, 16411}

// gridSizes crosses the sizes around a tile, as far as the routine has them.
func gridSizes(routine gemm.Routine, tile [3]int64) (sizes [][3]int64) {
	var results [][2]int64
	switch {
	case routine.Triangular():
		// The diagonal must also leave some tiles out.
		for _, n := range slices.Concat(around(tile[0]), around(tile[1])[1:], []int64{primeFrom(5 * tile[0])}) {
			results = append(results, [2]int64{n, n})
		}
	case routine == gemm.Gemv:
		for _, m := range around(tile[0]) {
			results = append(results, [2]int64{m, 1})
		}
	default:
		for _, m := range around(tile[0]) {
			for _, n := range around(tile[1]) {
				results = append(results, [2]int64{m, n})
			}
		}
	}
	for _, result := range results {
		for _, k := range around(tile[2]) {
			sizes = append(sizes, [3]int64{result[0], result[1], k})
		}
	}
	for _, k := range deepKs {
		sizes = append(sizes, [3]int64{tile[0] + 1, tile[1] + 1, k})
	}
	return sizes
}

// kernelGroups has the grid of each kernel.
func kernelGroups(v backend.Verifier, wanted func(gemm.Kind) bool) (groups []group, err error) {
	for _, kind := range slices.DeleteFunc(kinds(), func(k gemm.Kind) bool { return !wanted(k) }) {
		kernels, err := v.TestKernels(kind)
		if err != nil {
			return nil, err
		}
		for _, s := range kernels {
			groups = append(groups, gridGroup(s, gemm.Problem{Kind: kind}, 1))
			for _, form := range otherForms(s, kind) {
				groups = append(groups, gridGroup(s, form, otherFormStep))
			}
		}
	}
	return groups, nil
}

// otherFormStep thins out the grid of the other forms, each of which needs builds of its own. It is a prime above the
// lengths of the lists, so that all their values still appear.
const otherFormStep = 13

// otherForms are a kind with a batch of pointers, and with each epilogue, as far as a kernel has code for them.
func otherForms(s backend.TestKernel, kind gemm.Kind) (forms []gemm.Problem) {
	if s.Pointers {
		batch := gemm.Problem{Kind: kind}
		batch.Pointers = true
		forms = append(forms, batch)
	}
	// An epilogue sees only the sums, so one transposition is enough.
	if kind.TransA == gemm.Trans && kind.TransB == gemm.NoTrans {
		for _, epilogue := range s.Epilogues {
			forms = append(forms, gemm.Problem{Kind: kind, Epilogue: epilogue})
		}
	}
	return forms
}

// gridGroup gives a problem without sizes every step-th size of a kernel's grid.
func gridGroup(s backend.TestKernel, p gemm.Problem, step int) (g group) {
	name := p.Name()
	if p.Epilogue != "" {
		name += "_" + p.Epilogue
	}
	for place, size := range gridSizes(p.Routine, s.Tile) {
		p.M, p.N, p.K = size[0], size[1], size[2]
		if job := gridJob(p, place); place%step == 0 && s.Serves(job.Problem) {
			g.add(name, s.Name, place, job)
		}
	}
	return g
}

var betaOfClass = map[gemm.BetaClass]gemm.Scalar{gemm.BetaZero: 0, gemm.BetaOne: 1, gemm.BetaOther: -2}

// libraryGroups tries each entry with several scalars, and then the calls that differ from it the least, since those
// must not be taken for it.
func libraryGroups(v backend.Verifier, wanted func(gemm.Kind) bool) (groups []group, err error) {
	entries, err := v.Entries()
	if err != nil {
		return nil, err
	}
	var contents backend.Contents
	if lister, ok := v.(backend.ContentsLister); ok {
		contents, err = lister.LibraryContents()
	}
	for i, p := range entries {
		if !wanted(p.Kind) {
			continue
		}
		var g group
		name := fmt.Sprintf("%s.%d", p.Name(), i)
		ownBeta := betaOfClass[p.BetaClass]
		for _, alpha := range []gemm.Scalar{1, -2} {
			g.add(name, backend.LibraryEntry, len(g), gemm.Job{Problem: p, Alpha: alpha, Beta: ownBeta})
		}
		g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: p, Alpha: 0, Beta: ownBeta})
		for _, beta := range []gemm.Scalar{0, 1, -2} {
			if beta != ownBeta {
				g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: p, Alpha: 1, Beta: beta})
			}
		}
		for _, near := range neighbours(p) {
			g.add(name, backend.LibraryOther, len(g), gemm.Job{Problem: near, Alpha: 1, Beta: ownBeta})
		}
		for j, c := range g {
			if c.Job.Alpha != 0 && contents.Emulates(c.Job.Problem) {
				g[j].Kernel = backend.LibraryEmulated
			}
		}
		groups = append(groups, g)
	}
	return groups, err
}

func neighbours(p gemm.Problem) (all []gemm.Problem) {
	step := int64(1)
	if p.AType.Integer() {
		step = 4 // cuBLAS takes no other sizes.
	} else if p.AType.Float8() {
		step = 16
	}
	for _, d := range gemm.Dimensions {
		if p.Size(d) > step {
			all = append(all, p.Resized(d, p.Size(d)-step))
		}
	}
	wide := p.Packed()
	wide.LDA, wide.StrideA = p.LDA+max(4, step), gemm.Omitted
	return append(all, wide.Normal())
}
