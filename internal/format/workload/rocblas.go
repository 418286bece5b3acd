package workload

import (
	"cmp"
	"fmt"
	"strings"

	"gemmtune/internal/gemm"
)

const reasonNoCalls = "the call count is not above 0"

// The functions that take any problem. Other libraries' calls are put as calls of these.
const (
	anyStrided  = "gemm_strided_batched_ex"
	anyPointers = "gemm_batched_ex"
)

// routine is one of rocBLAS's GEMM functions.
type routine struct {
	// precision is what the s of sgemm says, where the name has such a letter.
	precision         gemm.DType
	strided, pointers bool
	// extended marks the _ex forms, which have a type for each matrix and a D apart from C.
	extended bool
}

func (r routine) batched() bool { return r.strided || r.pointers }

// order lists the function and its arguments as rocBLAS logs them, as far as they matter. Addresses are argUnknown.
func (r routine) order() []argument {
	order := append(make([]argument, 0, numArguments), argFunction, argTransA, argTransB, argM, argN, argK, argAlpha)
	add := func(when bool, arg argument) {
		if when {
			order = append(order, arg)
		}
	}
	matrix := func(dtype, ld, stride argument) {
		add(true, argUnknown)
		add(r.extended, dtype)
		add(true, ld)
		add(r.strided, stride)
	}
	matrix(argAType, argLDA, argStrideA)
	matrix(argBType, argLDB, argStrideB)
	add(true, argBeta)
	matrix(argCType, argLDC, argStrideC)
	if r.extended {
		matrix(argDType, argLDD, argStrideD)
	}
	add(r.batched(), argBatch)
	add(r.extended, argComputeType)
	return order
}

// gemmNamed reads a name as any layer spells it: gemm_ex, rocblas_sgemm_batched_64.
func gemmNamed(name string) (r routine, ok bool) {
	name = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "rocblas_"), "_64")
	letter, form, found := strings.Cut(name, "gemm")
	if letter != "" {
		r.precision, ok = gemm.ParseDType(letter)
		if !ok {
			return r, false
		}
	}
	form, r.extended = strings.CutSuffix(form, "_ex3")
	if !r.extended {
		form, r.extended = strings.CutSuffix(form, "_ex")
	}
	r.strided, r.pointers = form == "_strided_batched", form == "_batched"
	return r, found && (form == "" || r.batched())
}

func notGEMM(name string) call {
	if identifier(name) != name {
		return call{reason: fmt.Sprintf("%.40q is not the name of a function", name)}
	}
	if lower := strings.ToLower(name); strings.Contains(lower, "gemm") && strings.Contains(lower, "grouped") {
		return call{reason: "a grouped GEMM is not tuned"}
	}
	return call{reason: fmt.Sprintf("%.60s is not a GEMM", strings.TrimPrefix(name, "rocblas_"))}
}

// rocBLASCall is call for a record in one of rocBLAS's formats, which hipBLASLt's profile shares.
func (a *arguments) rocBLASCall() call {
	if a.values[argFunction] == matmul {
		return a.matmulCall()
	}
	c := a.call()
	c.job.Callers = gemm.ViaRocBLAS
	return c
}

// call builds the job that the arguments describe, or says why there is none.
func (a *arguments) call() call {
	r, ok := gemmNamed(a.values[argFunction])
	if !a.has(argFunction) {
		return call{reason: "the call names no function"}
	}
	if !ok {
		return notGEMM(a.values[argFunction])
	}
	return a.callOf(a.problem(r))
}

// callOf adds the scalars and the count of calls to the problem that the arguments describe.
func (a *arguments) callOf(p gemm.Problem) call {
	a.splitComplex(argAlpha, argAlphaImag)
	a.splitComplex(argBeta, argBetaImag)
	j := gemm.Job{Problem: p, Alpha: a.scalar(argAlpha, 1), Beta: a.scalar(argBeta, 0), Atomics: a.atomics()}
	if j.AType.Complex() {
		j.AlphaImag, j.BetaImag = a.scalar(argAlphaImag, 0), a.scalar(argBetaImag, 0)
	}
	j.BetaClass = gemm.ClassOf(j.Beta, j.BetaImag)
	// With 0 iterations rocblas-bench still makes the call, untimed.
	j.Calls = a.integer(argCallCount, cmp.Or(a.integer(argIters, 1), 1))
	if j.Calls <= 0 {
		a.fail(reasonNoCalls)
	}
	if err := j.CheckLimits(); err != nil && a.reason == "" {
		a.fail("%v; correct or remove the line", err)
		a.pastLimit = true
	}
	j.Problem = j.Normal()
	return call{job: j, reason: a.reason, pastLimit: a.pastLimit}
}

func (a *arguments) problem(r routine) gemm.Problem {
	p := gemm.Problem{Kind: a.kind(r), M: a.size(argM), N: a.size(argN), K: a.size(argK), Batch: 1,
		LDA: a.integer(argLDA, 0), LDB: a.integer(argLDB, 0), LDC: a.integer(argLDC, 0), StrideD: gemm.Omitted}
	if r.batched() && a.has(argBatch) {
		p.Batch = a.size(argBatch)
	}
	stride := func(arg argument) int64 {
		n := a.integer(arg, gemm.Omitted)
		if n < 0 && a.has(arg) && r.strided && p.Batch > 1 {
			a.fail("%s is negative, and such batches are not tuned", spellings[arg][0])
		}
		return n
	}
	p.StrideA, p.StrideB, p.StrideC = stride(argStrideA), stride(argStrideB), stride(argStrideC)
	if r.extended {
		p.LDD, p.StrideD = a.integer(argLDD, 0), stride(argStrideD)
		p.Flags = a.flags(p.Kind)
		a.checkPinned()
	}
	epilogue := a.epilogue()
	p.Epilogue, p.Scales = epilogue.Name, a.scales()
	p.RowScales, p.FastAccumulation = a.on(argRowScales), a.on(argFastAccumulation)
	if p.RowScales && p.Scales != "ab" {
		a.fail("row_scales needs a scale factor for A and for B, and no other")
	}
	if epilogue.Bias {
		p.BiasType = a.biasType(p)
	}
	return p
}

func (a *arguments) size(arg argument) int64 {
	n, name := a.integer(arg, 0), spellings[arg][0]
	switch {
	case !a.has(arg):
		a.fail("the GEMM has no size %s", name)
	case n == 0:
		a.fail("%s is 0, so there is nothing to multiply", name)
	case n < 0:
		a.fail("%s is negative", name)
	}
	return n
}

func (a *arguments) kind(r routine) gemm.Kind {
	all := cmp.Or(r.precision, a.dtype(argPrecision, gemm.F32))
	if !r.extended {
		all = a.dtype(argAType, all)
	}
	k := gemm.Kind{AType: a.dtype(argAType, all), BType: a.dtype(argBType, all), CType: a.dtype(argCType, all),
		TransA: a.op(argTransA), TransB: a.op(argTransB), Pointers: r.pointers}
	// The _ex3 functions write f32 with no suffix, after the types that they round the inputs to.
	compute := a.values[argComputeType]
	if compute == "f32" || strings.HasSuffix(compute, "_f32") &&
		compute == strings.ReplaceAll(string(k.AType+k.BType), "_r", "_")+"f32" {
		k.ComputeType = gemm.F32
	} else {
		k.ComputeType = a.dtype(argComputeType, all)
	}
	if a.dtype(argDType, k.CType) != k.CType {
		a.fail("d_type differs from c_type, and such calls are not tuned")
	}
	switch strings.TrimPrefix(strings.ToLower(a.values[argMathMode]), "rocblas_") {
	case "", "0", "none", "default", "default_math":
	case "1", "xf32", "tf32", "xf32_xdl_math_op":
		if k.AType.Info().Real == gemm.F32 {
			k.MathMode = gemm.MathXF32
		}
	default:
		a.reject(argMathMode, "0, or 1 for XF32")
	}
	return k
}

// lastIsCut reports whether the value of ldc, as the last thing in a record, is too small to be whole.
func (a *arguments) lastIsCut(last argument) bool {
	return last == argLDC && a.integer(argLDC, 0) < a.integer(argM, 0)
}
