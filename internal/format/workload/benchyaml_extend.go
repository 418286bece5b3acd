package workload

import "gemmtune/internal/gemm"

// Extend has the entry of a GEMM call the _ex function, which takes any problem that a plainer one does.
func (e BenchEntry) Extend(p gemm.Problem) {
	function := "rocblas_gemm_ex"
	switch {
	case p.Pointers:
		function = "rocblas_gemm_batched_ex"
	case p.Batch > 1:
		function = "rocblas_gemm_strided_batched_ex"
		e.SetInt("stride_d", p.StrideD)
	}
	e.Set("rocblas_function", function)
	e.SetInt("ldd", p.LDD)
	e.Set("a_type", string(p.AType))
	e.Set("b_type", string(p.BType))
	e.Set("c_type", string(p.CType))
	e.Set("d_type", string(p.CType))
	e.Set("compute_type", string(p.ComputeType))
}
