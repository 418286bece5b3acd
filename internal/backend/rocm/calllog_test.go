package rocm_test

import (
	"slices"
	"testing"

	"gemmtune/internal/backend/rocm"
)

func TestCountedLogDropsOnlyTheCallsThatRocBLASPassedOn(t *testing.T) {
	const (
		viaRocBLAS = "./rocblas-bench -f gemm -r f32_r -m 8 -n 4 -k 2 --lda 8"
		viaCPP     = "hipblaslt-bench --api_method cpp -m 8 -n 4 -k 2 --lda 8 --iters 0"
		viaC       = "hipblaslt-bench --api_method c -m 8 -n 4 -k 2 --lda 8 --iters 0"
		otherSize  = "hipblaslt-bench --api_method cpp -m 8 -n 4 -k 20 --lda 8 --iters 0"
	)
	got := rocm.Driver{}.CountedLog(map[string]int64{viaRocBLAS: 3, viaCPP: 5, viaC: 7, otherSize: 1})
	if want := []string{viaRocBLAS + " -i 3", "7 " + viaC, "2 " + viaCPP, "1 " + otherSize}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
