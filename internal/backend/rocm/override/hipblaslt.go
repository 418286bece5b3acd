package override

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// HipBLASLtBuild is what hipblaslt-bench says of the library that it loads.
type HipBLASLtBuild struct {
	// Version is major × 100000 + minor × 100 + patch.
	Version int    `json:"version"`
	Git     string `json:"git"`
}

// The versions of hipBLASLt in ROCm 6.4, the first with an override file, and in ROCm 7.0.
const (
	hipBLASLtOfROCm64 = 1200
	hipBLASLtOfROCm70 = 100000
)

// String gives the build as in 0.12.1 (a1b2c3d4), or "" for none.
func (b HipBLASLtBuild) String() string {
	if b.Version == 0 {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%d.%d.%d (%s)", b.Version/100000, b.Version/100%1000, b.Version%100, b.Git), " ()")
}

// HasOverrides reports whether the build reads an override file.
func (b HipBLASLtBuild) HasOverrides() bool { return b.Version >= hipBLASLtOfROCm64 }

// HipBLASLtType is hipBLASLt's name for a type on the target. From ROCm 7.0, f8_r and bf8_r are OCP's formats, which
// gfx942 lacks.
func (t Target) HipBLASLtType(d gemm.DType) string {
	if d.Float8() && strings.HasPrefix(t.GFX, "gfx94") && t.HipBLASLt.Version >= hipBLASLtOfROCm70 {
		return strings.Replace(string(d), "_r", "_fnuz_r", 1)
	}
	return string(d)
}

// HipBLASLtComputeType is hipBLASLt's name for the compute type and the math mode of a kind.
func HipBLASLtComputeType(k gemm.Kind) string {
	if k.MathMode == gemm.MathXF32 {
		return "xf32_r"
	}
	return string(k.ComputeType.Info().Accumulator) // It computes f16 in f32.
}

// hipBLASLtKey holds no layout, beta or epilogue, and computing in f16 counts as f32. In ROCm 6.4 it holds neither the
// math mode nor B's type.
func (t Target) hipBLASLtKey(p gemm.Problem) gemm.Problem {
	kind := gemm.Kind{AType: p.AType, CType: p.CType, ComputeType: p.ComputeType.Info().Accumulator, TransA: p.TransA.Real(), TransB: p.TransB.Real()}
	if t.HipBLASLt.Version >= hipBLASLtOfROCm70 {
		kind.BType, kind.MathMode = p.BType, p.MathMode
	}
	return gemm.Problem{Kind: kind, M: p.M, N: p.N, K: p.K, Batch: p.Batch}
}

// hipBLASLtHeader suits every release. ROCm 6.4 reads rows of exactly these 37 columns by position, and passes over
// the header. Later ones want a header above each row, and the newest check kernel_name, which stands where 6.4 has a time.
const hipBLASLtHeader = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,stride_c,ldd,stride_d," +
	"a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,activation_type,bias_vector,bias_type," +
	"rotating_buffer,hipblaslt-Gflops,hipblaslt-GB/s,kernel_name,solution_index,gcnArchName,CUs\n"

// hipBLASLtFile starts with the line without which hipBLASLt ignores the file.
func (t Target) hipBLASLtFile(entries []Entry) string {
	text := []string{"Git Version: " + t.HipBLASLt.Git + "\n"}
	for _, e := range entries {
		var rows []string
		for _, j := range e.Jobs {
			for _, compute := range t.lookedUpComputeTypes(j.Problem) {
				rows = append(rows, hipBLASLtHeader+t.hipBLASLtRow(j.Problem, compute, e.Solution))
			}
		}
		slices.Sort(rows)
		text = append(text, slices.Compact(rows)...)
	}
	return strings.Join(text, "")
}

// lookedUpComputeTypes are those under which a problem is looked up. In ROCm 6.4 the C++ interface, which rocBLAS
// calls, looks under the input type.
func (t Target) lookedUpComputeTypes(p gemm.Problem) []string {
	names := []string{HipBLASLtComputeType(t.hipBLASLtKey(p).Kind)}
	if t.HipBLASLt.Version < hipBLASLtOfROCm70 {
		names = append(names, string(p.AType))
	}
	return names
}

// hipBLASLtRow has neutral values in the columns that no release looks a call up by.
func (t Target) hipBLASLtRow(p gemm.Problem, compute string, s Solution) string {
	p = p.Packed()
	a, b, c := t.HipBLASLtType(p.AType), t.HipBLASLtType(p.BType), t.HipBLASLtType(p.CType)
	kernel := s.Kernel
	if strings.Contains(kernel, ",") {
		kernel = "" // No release reads quotes.
	}
	return fmt.Sprintf("%s,%s,0,%d,%d,%d,%d,1,%d,%d,0,%d,%d,%d,%d,%d,%d,", p.TransA, p.TransB, p.Batch, p.M, p.N, p.K,
		p.LDA, p.StrideA, p.LDB, p.StrideB, p.LDC, p.StrideC, p.LDD, p.StrideD) +
		fmt.Sprintf("%s,%s,%s,%[3]s,%s,0,0,0,0,0,none,0,%[3]s,0,0,0,%[5]s,%d,%s,%d\n", a, b, c, compute, kernel, s.Index, t.GFX, t.CUs)
}
