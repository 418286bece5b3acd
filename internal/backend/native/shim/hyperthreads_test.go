package shim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestOccasionalCallsLeaveHalfOfTheCoresAsleep(t *testing.T) {
	isa := newGenerator(t).ISA
	program := compile(t, "pauses.c", "-rdynamic")
	blas := compile(t, "vendor.c", "-shared", "-fPIC", "-DLIMIT=openblas_get_num_threads", "-DTHREADS=16", "-DPOOL")
	byColumns, byDepth := [3]int{1, 16, 1}, [3]int{1, 1, 16}
	// The threads of each call. The first pause counts only once the call after it has ended.
	onceBusy, always := strings.Repeat("8 ", 9)+"16 16 16 16 8 ", strings.Repeat("16 ", 14)
	for _, tc := range []struct {
		name           string
		cores, m, n, k int64
		tasks          [3]int
		threads        string
	}{
		{"too little work for OpenBLAS's threads", 16, 4, 4000, 100, byColumns, onceBusy},
		{"too small a result for them", 16, 4, 8, 40000, byDepth, onceBusy},
		{"OpenBLAS would wake them", 16, 4, 4000, 200, byColumns, always},
		{"a long call", 16, 4, 8, 2000000, byDepth, always},
		{"cores to spare", 32, 4, 4000, 24, byColumns, always},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			problem := testenv.Job(gemm.F32, "NT", tc.m, tc.n, tc.k).Problem
			plan := kernel.Default(isa, problem.Kind, 16)
			plan.Tasks = tc.tasks
			library := buildPlan(t, problem, plan, 16)
			sizes := strings.Fields(fmt.Sprint(tc.cores, tc.m, tc.n, tc.k))
			out := run(t, []string{"LD_PRELOAD=" + library}, slices.Concat([]string{program, blas}, sizes)...)
			if want := tc.threads + "wrong: 0\n"; out != want {
				t.Errorf("the program said %q, want %q", out, want)
			}
		})
	}
}
