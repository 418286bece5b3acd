package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
)

func TestHeadline(t *testing.T) {
	double := timed(100, 10, 100, 50)
	for _, tc := range []struct {
		name string
		run  Run
		want object
		says string
	}{
		{
			"calls weigh the headline, where the mean ratio would flatter",
			runOf(timed(200, 1000, 12, 12), double),
			object{"speedup_weighted": 1.04, "speedup_geomean": 1.414, "default_speedup_weighted": nil},
			"Faster than OpenBLAS 0.3.21: 1.04× weighted by calls, 1.41× geometric mean.",
		},
		{"the same kernel on both sides", runOf(timed(100, 20, 100, 100)), object{"speedup_weighted": 1}, "No change from OpenBLAS 0.3.21: 1.00×"},
		{"a loss within the noise", runOf(timed(100, 1, 99, 100)), object{"speedup_weighted": 0.99}, "No change from OpenBLAS 0.3.21: 0.99×"},
		{"a real loss is not hidden", runOf(timed(100, 1, 80, 100)), object{"speedup_weighted": 0.8}, "Slower than OpenBLAS 0.3.21: 0.80×"},
		{
			"gains over the default stand apart",
			runOf(double, againstDefault(timed(200, 1000, 900, 100))),
			object{"reference": "OpenBLAS 0.3.21", "speedup_weighted": 2, "speedup_geomean": 2, "default_speedup_weighted": 9, "default_speedup_geomean": 9},
			"1 problem timed against gemmtune's default solution, not OpenBLAS 0.3.21: 9.00×",
		},
		{
			"the default is the headline only without a vendor timing",
			runOf(skipped(100, "too big"), againstDefault(timed(200, 1, 900, 100))),
			object{"reference": "gemmtune's default solution", "against_default": true, "speedup_weighted": 9},
			"Faster than gemmtune's default solution, as no vendor library was timed",
		},
		{
			"a wrong result enters no figure",
			runOf(double, wrong(timed(200, 1000, 900, 1))),
			object{"speedup_weighted": 2, "speedup_geomean": 2, "wrong_results": 1},
			"WRONG RESULT for 1 problem",
		},
		{
			"wrong vendor rows do not promote the default",
			runOf(wrong(double), againstDefault(timed(200, 1, 900, 100))),
			object{"reference": "OpenBLAS 0.3.21", "speedup_weighted": nil, "default_speedup_weighted": 9},
			"No speed-up can be stated",
		},
		{"all skipped", runOf(skipped(100, "too big")), object{"speedup_weighted": nil, "speedup_geomean": nil}, "No problem was timed"},
		{"no rows", runOf(), object{"speedup_weighted": nil, "problems": []object{}}, "No problem was timed"},
		{"no calls", runOf(timed(100, 0, 100, 50)), object{"speedup_weighted": nil, "speedup_geomean": 2}, "2.00× geometric mean"},
		{
			"a rate above the peak",
			runOf(double, edited(timed(200, 1, 900, 1), func(r *Row) { r.PeakGFlops = 100 })),
			object{"speedup_weighted": 2},
			"2,000 GFLOP/s is above the device's peak of 100",
		},
		{
			"unlike inputs",
			runOf(edited(double, func(r *Row) { r.ReferenceData, r.TunedData = "trig_float", "rand_int" })),
			object{"speedup_weighted": nil},
			"before was timed on trig_float data and after on rand_int data",
		},
		{
			"a time that is not finite",
			runOf(double, edited(timed(200, 1, 9, 1), func(r *Row) { r.TunedUS = math.NaN() })),
			object{"speedup_weighted": 2},
			"invalid timing: a time is missing or out of range",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := write(t, tc.run)
			top, _ := w.summary(t)
			top.has(t, tc.want)
			w.says(t, tc.says)
			if verdict := top["verdict"].(string); !strings.HasSuffix(w.table, "\n"+verdict+"\n") {
				t.Errorf("the table does not end in %q:\n%s", verdict, w.table)
			}
		})
	}
}

func TestLabelsNameOnlyWhatDiffers(t *testing.T) {
	plain := timed(100, 1, 2, 1)
	batch := edited(plain, func(r *Row) { r.Batch = 4; r.Problem = r.Packed() })
	other := timed(7, 1, 2, 1)
	var got []string
	for _, e := range analyze(runOf(
		plain, edited(plain, func(r *Row) { r.LDA = 128 }), edited(plain, func(r *Row) { r.BetaClass = gemm.BetaOne }),
		batch, edited(batch, func(r *Row) { r.StrideB = 0 }),
		other, edited(other, func(r *Row) { r.LDD = 8 }), timed(9, 1, 2, 1),
	)).Entries {
		got = append(got, e.Label)
	}
	want := []string{
		"sgemm_nn 100x100x50 lda=100 beta=0", "sgemm_nn 100x100x50 lda=128 beta=0", "sgemm_nn 100x100x50 lda=100 beta=1",
		"sgemm_nn 100x100x50 batch=4 stride_b=5000", "sgemm_nn 100x100x50 batch=4 stride_b=0",
		"sgemm_nn 7x100x50", "sgemm_nn 7x100x50 ldd=8", "sgemm_nn 9x100x50",
	}
	if !slices.Equal(got, want) {
		t.Errorf("labels are\n%q, want\n%q", got, want)
	}
}
