package rocm_test

import (
	"slices"
	"testing"

	"gemmtune/internal/backend/rocm/testdata/world"
)

func TestCallsOfTheExFunctionsKeepTheirFlagsAndShowANaN(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	const call = "./rocblas-bench -f gemm_ex -r f32_r -n 2048 -k 2048 "
	m.write("app.log", call+"-m 2001 --flags 2 --atomics_not_allowed\n"+call+"-m 2002 --flags 2\n"+call+"-m 2003 --algo 1 --solution_index 9\n")
	m.Faults[2002] = world.NotANumber
	m.run(0).has(`pins solution_index 9`)
	m.want(2001, "tuned", "")
	m.want(2002, "reference", "relative error is nan")
	if got := slices.Compact(m.calls("options of 2001: ")); !slices.Equal(got, []string{"flags=2 atomics_not_allowed"}) {
		t.Errorf("rocblas-bench ran with %v", got)
	}
}
