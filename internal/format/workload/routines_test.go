package workload

import (
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestRoutineLinesReadBack(t *testing.T) {
	for _, tc := range []struct {
		line, name string
		flops      float64
	}{
		{"cpu-blas -f syrk -r f64_r --uplo U --transposeA T -n 3 -k 10 --lda 12 --ldc 4 --alpha -1 --beta 1 -i 7", "dsyrk_ut 3x3x10", 120},
		{"cpu-blas -f syrk -r f32_r --uplo L --transposeA N -n 3 -k 10 --lda 3 --ldc 3 --alpha 1 --beta 0 -i 1 # seconds: 0.5 # threads: 2", "ssyrk_ln 3x3x10", 120},
		{"cpu-blas -f gemv -r f64_r --transposeA N -m 5 -n 2 --lda 8 --incx 1 --incy 1 --alpha 1 --beta 0.5 -i 1", "dgemv_n 5x1x2", 20},
		{"cpu-blas -f gemv -r f32_r --transposeA T -m 5 -n 2 --lda 5 --incx 9 --incy 1 --alpha 1 --beta 0 -i 1", "sgemv_t_incx 2x1x5", 20},
		{"cpu-blas -f gemv -r f32_c --transposeA C -m 5 -n 2 --lda 5 --incx 1 --incy 1 --alpha 1 --alphai 2 --beta 0 --betai -1 -i 1", "cgemv_c 2x1x5", 80},
		{
			"cpu-blas -f gemm_batch -r f32_r --transposeA T --transposeB N -m 2 -n 3 -k 4 --lda 5 --ldb 4 --ldc 2 --batch_count 5 --alpha 1 --beta 0 -i 2",
			"sgemm_batch_tn 2x3x4 batch 5", 240,
		},
		{
			"cpu-blas -f gemm_batch_strided -r f64_r --transposeA N --transposeB T -m 2 -n 3 -k 4 --lda 2 --ldb 3 --ldc 2 " +
				"--stride_a 0 --stride_b 12 --stride_c 7 --batch_count 5 --alpha 1 --beta 1 -i 2",
			"dgemm_batch_strided_nt 2x3x4 batch 5", 240,
		},
	} {
		c := parseRoutineLine(tc.line)
		if c.reason != "" || c.job.String() != tc.name || c.job.Flops() != tc.flops || BenchLine(c.job) != tc.line {
			t.Errorf("%s\nwas read as %s of %g flops (%q), and written as\n%s", tc.line, c.job.Problem, c.job.Flops(), c.reason, BenchLine(c.job))
		}
	}
}

func TestRoutineLinesThatAreSkipped(t *testing.T) {
	for flags, want := range map[string]string{
		"-f syrk -n 3 -k 4":                     "--uplo L or U",
		"-f trsm -m 3 -n 4":                     "-f gemv",
		"-f syrk --uplo U -n 3":                 "no size k",
		"-f syrk --uplo U -r f64_c -n 3 -k 4":   "syrk is not tuned in f64_c",
		"-f gemv -m 3 -n 4 --incx -1":           "incx is positive",
		"-f gemm_batch -r f16_r -m 3 -n 4 -k 5": "gemm_batch is not tuned in f16_r",
		"-f gemm_batch -m 3 -n 4":               "no size k",
		"-f gemv -m 3 -n 4 --incy 2":            "incy is 1",
	} {
		if got := parseRoutineLine("cpu-blas " + flags).reason; !strings.Contains(got, want) {
			t.Errorf("%s: the reason is %q, want %q", flags, got, want)
		}
	}
	if got := parseBench("rocblas-bench -f gemv -r f32_r -m 3 -n 4 --incx 1 --incy 1").reason; got != "gemv is not a GEMM" {
		t.Errorf("rocBLAS's gemv has the reason %q", got)
	}
}

func TestBenchYAMLNamesTheRoutine(t *testing.T) {
	got := string(BenchYAML([]gemm.Job{testenv.RoutineJob(gemm.SyrkUpper, gemm.F64, "T", 3, 10)}, ""))
	if want := "{rocblas_function: rocblas_dsyrk, uplo: U, transA: 'T', N: 3, K: 10, lda: 10, ldc: 3, "; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}
