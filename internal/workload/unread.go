package workload

import "regexp"

// These formats are known well enough to list their calls as skipped.
var (
	hipBLASLtBench   = unread("hipblaslt-bench -", "hipBLASLt", `^`)
	hipBLASLtProfile = unread("function: matmul", "hipBLASLt", `^`)
	ltTrace          = unread("][Trace][", "cuBLASLt and hipBLASLt", `^.{9}(cublasLt\w*Matmul|rocblaslt_matmul)\]`)
	cuBLAS           = unread("cublasStatus_t cublas", "cuBLAS", `^.{21}([SDCZH][a-z]{3}|I[sdcz]a|Gemm)`)
	mkl              = unread("MKL_VERBOSE ", "MKL", `^.{12}\w+\(`)
	tunableOp        = unread("TunableOp_", "TunableOp", `^\w+,[ntc]{2}_\d`)
)

// unread is a format whose records start with marker, and are calls where they match pattern.
func unread(marker, library, pattern string) format {
	isCall := regexp.MustCompile(pattern)
	reason := library + " calls are not read, only rocBLAS bench lines and profiles"
	return format{find: marked(marker), parse: func(text string) call {
		if isCall.MatchString(text) {
			return call{reason: reason}
		}
		return call{}
	}}
}
