package harness

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
	"gemmtune/internal/gemm/blas"
)

// The operands that only GEMM has follow blas.A, blas.B and blas.C.
const (
	operandD = blas.C + 1 + iota
	operandBias
	operandScaleA
	operandScaleB
)

var operandNames = [...]string{
	blas.A: "a", blas.B: "b", blas.C: "c", operandD: "d", operandBias: "bias", operandScaleA: "scale_a", operandScaleB: "scale_b",
}

// poison fills what a call must not read.
var poison = blas.Distribution{Name: "poison"}

// operand is a struct matrix. One that the routine lacks is zero.
type operand struct {
	gemm.Matrix
	offset       int64
	shape        blas.Shape
	distribution blas.Distribution
	offDiagonal  float64
}

// Scalars are those of a call.
type Scalars struct {
	Alpha, Beta complex128
}

// RealScalars have no imaginary parts.
func RealScalars(alpha, beta float64) Scalars { return Scalars{complex(alpha, 0), complex(beta, 0)} }

// Problem is what a worker computes and checks: a job of the tuner's, or a case of a sweep.
type Problem struct {
	// For another routine than GEMM, M, N and K are the size of the result and the length of its sums.
	gemm.Problem
	Timed, Checked Scalars
	// Random says that this is a GEMM whose terms have either sign, so that most rounding errors cancel.
	Random bool
	// Routine and Arguments spell out the call. Without them, the worker calls GEMM through its own entry points.
	Routine   string
	Arguments []string
	// Drifts says that each timed call needs a fresh result.
	Drifts bool

	operands [len(operandNames)]operand
	result   int
	products [][2]blas.Factor
	seed     uint64

	solves, upper, unitDiagonal bool
	// A result that is rightly as large as this may be infinite.
	largest float64
}

// Initialization is the distribution for a value of --initialization.
func Initialization(name string) blas.Distribution {
	if name == "" || name == "hpl" {
		return blas.Uniform
	}
	return blas.Distribution{Name: name}
}

// JobProblem describes a job on random data.
func JobProblem(g gemm.Problem, data blas.Distribution, timed, checked Scalars) Problem {
	p := Problem{
		Problem: g, Timed: timed, Checked: checked, Random: true, result: blas.C, largest: math.Inf(1),
		products: [][2]blas.Factor{{{Operand: blas.A, Op: g.TransA[0]}, {Operand: blas.B, Op: g.TransB[0]}}},
	}
	p.operands[blas.A] = operand{Matrix: g.A(), distribution: data}
	p.operands[blas.B] = operand{Matrix: g.B(), distribution: data}
	p.operands[blas.C] = operand{Matrix: g.C(), distribution: data}
	if g.Routine.Triangular() {
		p.products[0][1].Operand = blas.A
		p.operands[blas.B] = operand{}
		p.operands[blas.C].shape = blas.Symmetric
		p.upper = g.Routine == gemm.SyrkUpper
	}
	if checked.Beta == 0 {
		p.operands[blas.C].distribution = poison
	}
	if epilogue, _ := gemm.EpilogueNamed(g.Epilogue); epilogue.Bias {
		p.operands[operandBias] = operand{Matrix: gemm.Matrix{Rows: g.M, Cols: 1, LD: g.M}, distribution: data}
	}
	if g.Scales != "" {
		p.operands[operandScaleA], p.operands[operandScaleB] = scaleFactors(g.M, g.RowScales), scaleFactors(g.N, g.RowScales)
	}
	if g.D() != g.C() {
		p.operands[operandD] = operand{Matrix: g.D(), distribution: poison}
		p.result = operandD
	}
	return p
}

// scaleFactors are one for each of so many rows or columns, or one for all. They lie well below 1, so that leaving one
// out shows, and the bound need not grow.
func scaleFactors(count int64, each bool) operand {
	if !each {
		count = 1
	}
	between := blas.Distribution{Name: blas.Uniform.Name, Parameters: [3]float64{0.5, 0.8}}
	return operand{Matrix: gemm.Matrix{Rows: count, Cols: 1, LD: count}, distribution: between}
}

// WithMembersAt lays out a batch of pointers so that each matrix starts offset elements past a multiple of 16 bytes.
func (p Problem) WithMembersAt(offset int64) Problem {
	for which := range p.operands {
		x := &p.operands[which]
		x.Stride = int64(intmath.RoundUp(int(x.Stride), 16))
		x.offset = offset
	}
	return p
}

// CaseProblem describes a case of a sweep.
func CaseProblem(c blas.Case, data blas.Data) Problem {
	scalars := Scalars{c.Alpha, c.Beta}
	p := Problem{
		Problem: gemm.Problem{Kind: c.Kind(), Batch: c.Batch}, Timed: scalars, Checked: scalars, Drifts: c.Drifts(),
		result: c.Result(), products: c.Products(), seed: data.Seed, largest: c.Type.Info().MaxFinite,
		solves: c.Routine.Solves, upper: c.Uplo == 'U', unitDiagonal: c.Diag == 'U',
	}
	p.M, p.N, p.K = c.Extent()
	if c.Routine == blas.GEMM {
		p.Problem = c.Job().Problem
		p.Random = data.IsUniform()
	}
	for which, shape := range c.Routine.Shapes() {
		p.operands[which] = operand{Matrix: c.Operand(which), offset: c.Offset[which], shape: shape, distribution: data.Distributions[which]}
	}
	if c.Beta == 0 {
		p.operands[blas.C].distribution = poison
	}
	if a := &p.operands[blas.A]; p.solves {
		a.offDiagonal = 1 / (2 * float64(a.Rows) * max(0.5, a.distribution.Largest(a.Rows)))
	}
	return p
}

// Terms is the number of real products that are summed in one part of an element.
func (p Problem) Terms() float64 { return float64(p.K) * float64(len(p.products)*blas.Parts(p.AType)) }

// WorstCase is the bound where the data is not Random.
func (p Problem) WorstCase() Bound {
	result := p.CType.Info()
	return Bound{Summing: blas.WorstRoundoff(p.Terms(), p.ComputeType), Storing: 2 * result.Roundoff, Floor: result.MinNormal}
}

// fields are those that current_problem.c and routine.c read.
func (p Problem) fields() string {
	var text strings.Builder
	for _, field := range shim.JobOf("", p.Problem).Fields() {
		fmt.Fprintf(&text, "%s=%d ", field.Name, field.Value)
	}
	for which, x := range p.operands {
		d := x.distribution
		fmt.Fprintf(&text, "%[1]s.rows=%d %[1]s.cols=%[3]d %[1]s.ld=%[4]d %[1]s.stride=%[5]d %[1]s.offset=%[6]d %[1]s.shape=%[7]s ",
			operandNames[which], x.Rows, x.Cols, x.LD, x.Stride, x.offset, cmp.Or(x.shape, blas.General))
		fmt.Fprintf(&text, "%[1]s.distribution=%s %[1]s.parameters=%[3]g,%g,%g %[1]s.off_diagonal=%[6]g ",
			operandNames[which], d.Name, d.Parameters[0], d.Parameters[1], d.Parameters[2], x.offDiagonal)
	}
	for i, product := range p.products {
		for side, name := range []string{"left", "right"} {
			fmt.Fprintf(&text, "%s%d.operand=%s %[1]s%[2]d.operation=%[4]c ", name, i+1, operandNames[product[side].Operand], product[side].Op)
		}
	}
	bit := intmath.BoolToInt
	fmt.Fprintf(&text, "routine_code=%d batch_call=%d ", p.Problem.Routine.Info().Code, bit(p.Problem.Routine.IsBatch()))
	fmt.Fprintf(&text, "products=%d result=%s seed=%d ", len(p.products), operandNames[p.result], p.seed)
	fmt.Fprintf(&text, "timed.alpha=%g timed.beta=%g checked.alpha=%g checked.beta=%g ", p.Timed.Alpha, p.Timed.Beta, p.Checked.Alpha, p.Checked.Beta)
	fmt.Fprintf(&text, "solves=%d upper=%d unit_diagonal=%d drifts=%d random=%d ", bit(p.solves), bit(p.upper), bit(p.unitDiagonal), bit(p.Drifts), bit(p.Random))
	fmt.Fprintf(&text, "routine=%s arguments=%s", p.Routine, strings.Join(p.Arguments, ","))
	return text.String()
}
