package main

import (
	"fmt"
	"os"
)

// app is a user's program. It calls rocBLAS twice and hipBLASLt three times, and prints the time that this would take.
func app() {
	plain := entry{Function: "rocblas_sgemm", TransA: "N", TransB: "N", M: 512, N: 64, K: 64, LDA: 512, LDB: 64, LDC: 512, Alpha: 1}
	linear := matmul{transA: "T", transB: "N", m: 768, n: 64, k: 64, batch: 1, a: "bf16_r", b: "bf16_r", c: "bf16_r", compute: "f32_r", bias: true}
	var seconds float64
	for range 2 {
		if os.Getenv("ROCBLAS_LAYER") == "2" {
			logLine("ROCBLAS_LOG_BENCH_PATH", "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 512 -n 64 -k 64 "+
				"--alpha 1 --lda 512 --ldb 64 --beta 0 --ldc 512")
		}
		seconds += 1 / speedup(plain.M, plain.dispatch(), false, true)
	}
	for range 3 {
		seconds += 1 / speedup(linear.m, linear.run("c"), true, true)
	}
	fmt.Printf("took %.3f s\n", seconds)
}
