package workload

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// BenchYAML is the input for rocblas-bench --yaml that runs each job, on data of the named initialization
// (rocblas-bench's own choice if empty). Counts go in call_count, which rocblas-bench ignores, so a job's
// timing does not take longer for having more calls.
func BenchYAML(jobs []gemm.Job, initialization string) []byte {
	var out bytes.Buffer
	for _, j := range jobs {
		fmt.Fprintf(&out, "- {%s, call_count: %d}\n", BenchKeys(j, initialization), j.Calls)
	}
	return out.Bytes()
}

// BenchKeys are the keys that state a job in an entry of BenchYAML, without the braces around them.
func BenchKeys(j gemm.Job, initialization string) string {
	if identifier(initialization) != initialization {
		initialization = strconv.Quote(initialization)
	}
	if j.AType.Integer() && initialization != "" {
		initialization = "rand_int" // The others give fractions, which rocblas-bench cuts to zeros.
	}
	var out strings.Builder
	name, r := benchRoutine(j.Problem)
	fmt.Fprintf(&out, "rocblas_function: %s, transA: '%s', transB: '%s', M: %d, N: %d, K: %d, lda: %d, ldb: %d, ldc: %d",
		name, j.TransA, j.TransB, j.M, j.N, j.K, j.LDA, j.LDB, j.LDC)
	if r.extended {
		fmt.Fprintf(&out, ", ldd: %d, a_type: %s, b_type: %s, c_type: %s, d_type: %[4]s", j.LDD, j.AType, j.BType, j.CType)
		if strings.HasSuffix(name, "_ex3") && j.ComputeType == gemm.F32 {
			out.WriteString(", composite_compute_type: f32")
		} else {
			fmt.Fprintf(&out, ", compute_type: %s", j.ComputeType)
		}
	}
	if r.strided {
		fmt.Fprintf(&out, ", stride_a: %d, stride_b: %d, stride_c: %d", j.StrideA, j.StrideB, j.StrideC)
		if r.extended {
			fmt.Fprintf(&out, ", stride_d: %d", j.StrideD)
		}
	}
	if r.batched() {
		fmt.Fprintf(&out, ", batch_count: %d", j.Batch)
	}
	alpha, beta := BenchScalars(j)
	if j.AType.Complex() && j.AlphaImag.Finite() && j.BetaImag.Finite() {
		fmt.Fprintf(&out, ", alphai: %s, betai: %s", yamlFloat(imag(alpha)), yamlFloat(imag(beta)))
	}
	fmt.Fprintf(&out, ", alpha: %s, beta: %s", yamlFloat(real(alpha)), yamlFloat(real(beta)))
	if j.MathMode == gemm.MathXF32 {
		out.WriteString(", math_mode: 1")
	}
	if initialization != "" {
		fmt.Fprintf(&out, ", initialization: %s", initialization)
	}
	return out.String()
}

// BenchScalars are the alpha and beta that BenchKeys asks for.
func BenchScalars(j gemm.Job) (alpha, beta complex128) {
	a, b := j.TimingScalars()
	if !j.AType.Complex() || !j.AlphaImag.Finite() || !j.BetaImag.Finite() {
		return complex(a, 0), complex(b, 0)
	}
	if j.BetaImag != 0 && j.Beta.Finite() {
		b = float64(j.Beta)
	}
	return complex(a, float64(j.AlphaImag)), complex(b, float64(j.BetaImag))
}

// benchRoutine is the plainest rocBLAS function that takes the problem.
func benchRoutine(p gemm.Problem) (string, routine) {
	r := routine{pointers: p.Pointers, strided: p.Batch > 1 && !p.Pointers}
	r.extended = !slices.Contains([]gemm.DType{gemm.F16, gemm.F32, gemm.F64, gemm.C32, gemm.C64}, p.AType) ||
		p.BType != p.AType || p.CType != p.AType || p.ComputeType != p.AType || p.LDD != p.LDC || p.StrideD != p.StrideC
	name := "gemm"
	if r.strided {
		name += "_strided"
	}
	if r.batched() {
		name += "_batched"
	}
	switch {
	case isFloat8(p.AType) || isFloat8(p.BType):
		name += "_ex3"
	case r.extended:
		name += "_ex"
	default:
		name = p.AType.Letter() + name
	}
	return "rocblas_" + name, r
}

func isFloat8(t gemm.DType) bool { return t.Size() == 1 && !t.Integer() }

// yamlFloat always writes a point: without one, PyYAML reads 1e-05 as a string.
func yamlFloat(x float64) string {
	mantissa, exponent, scientific := strings.Cut(strconv.FormatFloat(x, 'g', -1, 64), "e")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if scientific {
		return mantissa + "e" + exponent
	}
	return mantissa
}
