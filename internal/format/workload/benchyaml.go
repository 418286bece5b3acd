package workload

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

// atomicsPrefix and a gemm.Atomics make rocBLAS's word for the mode.
const atomicsPrefix = "atomics_"

// BenchYAML is the input for rocblas-bench --yaml that runs each job, on data of the named initialization
// (rocblas-bench's own choice if empty). Counts go in call_count, which rocblas-bench ignores, so a job's
// timing does not take longer for having more calls.
func BenchYAML(jobs []gemm.Job, initialization string) []byte {
	var entries []BenchEntry
	for _, j := range jobs {
		e := NewBenchEntry(j, initialization)
		e.SetInt("call_count", j.Calls)
		entries = append(entries, e)
	}
	return EncodeBenchEntries(entries)
}

// BenchEntry is one line of the input for rocblas-bench --yaml.
type BenchEntry struct{ keys *yaml.Node }

// Set gives a key a word.
func (e BenchEntry) Set(key, word string) { yamlfile.Set(e.keys, key, yamlfile.Scalar(word)) }

// SetInt gives a key a whole number.
func (e BenchEntry) SetInt(key string, n int64) { e.Set(key, strconv.FormatInt(n, 10)) }

func (e BenchEntry) setFloat(key string, x float64) { e.Set(key, yamlfile.Float(x, 'g')) }

// setOp quotes the letter, since N means false in YAML 1.1.
func (e BenchEntry) setOp(key string, op gemm.Op) {
	e.Set(key, string(op))
	yamlfile.Get(e.keys, key).Style = yaml.SingleQuotedStyle
}

// EncodeBenchEntries writes a line for each entry.
func EncodeBenchEntries(entries []BenchEntry) []byte {
	var out []byte
	for _, e := range entries {
		line, _ := yamlfile.Encode(yamlfile.Sequence(e.keys)) // Scalars always encode.
		out = append(out, line...)
	}
	return out
}

// NewBenchEntry has the keys that state a job.
func NewBenchEntry(j gemm.Job, initialization string) BenchEntry {
	e := BenchEntry{yamlfile.Mapping()}
	e.keys.Style = yaml.FlowStyle
	if j.Routine.IsGEMM() {
		e.setGEMM(j)
	} else {
		e.setRoutine(j.Problem)
	}
	alpha, beta := BenchScalars(j)
	if j.AType.Complex() && j.AlphaImag.Finite() && j.BetaImag.Finite() {
		e.setFloat("alphai", imag(alpha))
		e.setFloat("betai", imag(beta))
	}
	e.setFloat("alpha", real(alpha))
	e.setFloat("beta", real(beta))
	if j.MathMode == gemm.MathXF32 {
		e.SetInt("math_mode", 1)
	}
	if j.Flags != 0 {
		e.SetInt("flags", int64(j.Flags))
	}
	if j.Atomics != "" {
		e.Set("atomics_mode", atomicsPrefix+string(j.Atomics))
	}
	if j.AType.Integer() && initialization != "" {
		initialization = "rand_int" // The others give fractions, which rocblas-bench cuts to zeros.
	}
	if initialization != "" {
		e.Set("initialization", initialization)
	}
	return e
}

func (e BenchEntry) setGEMM(j gemm.Job) {
	name, r := benchRoutine(j.Problem)
	e.Set("rocblas_function", name)
	e.setOp("transA", j.TransA)
	e.setOp("transB", j.TransB)
	e.SetInt("M", j.M)
	e.SetInt("N", j.N)
	e.SetInt("K", j.K)
	e.SetInt("lda", j.LDA)
	e.SetInt("ldb", j.LDB)
	e.SetInt("ldc", j.LDC)
	if r.extended {
		e.SetInt("ldd", j.LDD)
		e.Set("a_type", string(j.AType))
		e.Set("b_type", string(j.BType))
		e.Set("c_type", string(j.CType))
		e.Set("d_type", string(j.CType))
		if strings.HasSuffix(name, "_ex3") && j.ComputeType == gemm.F32 {
			e.Set("composite_compute_type", "f32")
		} else {
			e.Set("compute_type", string(j.ComputeType))
		}
	}
	if r.strided {
		e.SetInt("stride_a", j.StrideA)
		e.SetInt("stride_b", j.StrideB)
		e.SetInt("stride_c", j.StrideC)
		if r.extended {
			e.SetInt("stride_d", j.StrideD)
		}
	}
	if r.batched() {
		e.SetInt("batch_count", j.Batch)
	}
}

func (e BenchEntry) setRoutine(p gemm.Problem) {
	e.Set("rocblas_function", "rocblas_"+p.AType.Letter()+p.Routine.Info().Function)
	for _, a := range routineArguments(p) {
		e.Set(a.key, a.value)
	}
	e.setOp("transA", p.TransA)
}

// BenchScalars are the alpha and beta that a BenchEntry asks for.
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
		p.BType != p.AType || p.CType != p.AType || p.ComputeType != p.AType || p.LDD != p.LDC || p.StrideD != p.StrideC || p.Flags != 0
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
