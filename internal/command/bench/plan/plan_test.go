package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
)

func TestEverySpellingOfARangeGivesItsNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, step := rapid.Int64Range(1, 5000).Draw(t, "first"), rapid.Int64Range(2, 300).Draw(t, "step")
		last := first + rapid.Int64Range(0, 5000).Draw(t, "reach")
		form := rapid.SampledFrom([]string{"%d-%d:%d", "%d:%d:%d", "%d:%d:+%d", "%d - %d : %d", "%d:%d:*%d", "%d-%d:*%d"}).Draw(t, "form")
		var want, got []int64
		for x := first; x <= last; x = map[bool]int64{true: x * step, false: x + step}[strings.Contains(form, "*")] {
			want = append(want, x)
		}
		list, err := parseNumbers([]string{fmt.Sprintf(form, first, last, step)}, false)
		for x := range list.all() {
			got = append(got, x)
		}
		if err != nil || !slices.Equal(got, want) || list.count() != float64(len(want)) {
			t.Fatalf("got %v, counted as %g, and %v; want %v", got, list.count(), err, want)
		}
	})
}

func TestAnyTextGivesCasesOrAnInputFault(t *testing.T) {
	pieces := strings.Fields("0 1 2 7 64 2147483647 99999999999999999999 - : + * x _ i . e nan s z bf16 gemm trsm herk n t c u l é")
	flags := strings.Fields("m n k square problemsize lda ldc offa batch alpha beta function precision transa side kernels")
	rapid.Check(t, func(t *rapid.T) {
		lists := Lists{}
		for _, flag := range rapid.SliceOfN(rapid.SampledFrom(flags), 1, 2).Draw(t, "flags") {
			lists[flag] = append(lists[flag], strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, flag), ""))
		}
		var p Plan
		s, err := lists.Parse()
		if err == nil {
			p, err = s.Expand()
		}
		if err != nil && fault.ExitStatus(err) != fault.ExitInput || err == nil && (len(p.Cases) == 0 || float64(len(p.Cases)+p.Invalid()) > s.Count()) {
			t.Fatalf("%d cases of %g, and %v", len(p.Cases), s.Count(), err)
		}
	})
}

func TestAKernelsNameReadsBackAsIt(t *testing.T) {
	s, err := Lists{
		"function": strings.Fields("gemm gemv symm symv hemm syrk syr2k herk her2k trmm trsm trsv"), "precision": strings.Fields("s d c z h bf16"),
		"transa": {"n", "t", "c"}, "transb": {"N", "T", "C"}, "side": {"left", "right"}, "uplo": {"l", "u"}, "diag": {"n", "u"},
	}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Expand()
	routines := map[*blas.Routine]bool{}
	for _, want := range p.Cases {
		routines[want.Routine] = true
		if got, err := (Lists{"kernels": {want.Kernel()}}).Only(); err != nil || got != want {
			t.Errorf("%s reads as %+v, %v", want, got, err)
		}
	}
	if err != nil || len(routines) != len(blas.Routines) {
		t.Errorf("%d routines, %v", len(routines), err)
	}
}

func TestSizesAndFlops(t *testing.T) {
	for _, tc := range []struct {
		kernel         string
		lda, ldb       int64
		flops, traffic float64
	}{
		{"sgemm_nn", 2, 5, 60, 4 * (10 + 15 + 6)},
		{"zgemm_ct", 5, 3, 240, 16 * (10 + 15 + 6)},
		{"sgemv_t", 2, 0, 12, 4 * (6 + 2 + 3)},
		{"dsymm_rl", 3, 2, 36, 8 * (6 + 6 + 6)},
		{"ssyrk_lt", 5, 0, 60, 4 * (15 + 6)},
		{"cher2k_un", 3, 3, 480, 8 * (15 + 15 + 6)},
		{"strsm_llnn", 2, 2, 12, 4 * (3 + 12)},
		{"strsv_lnn", 3, 0, 9, 4 * (6 + 6)},
	} {
		c, err := Lists{"kernels": {tc.kernel}, "problemsize": {"2x3x5"}}.Only()
		if err != nil || c.LD[blas.A] != tc.lda || c.LD[blas.B] != tc.ldb || c.Flops() != tc.flops || c.Traffic() != tc.traffic {
			t.Errorf("got %v with %g flops and %g bytes, %v; want %+v", c.LD, c.Flops(), c.Traffic(), err, tc)
		}
	}
}
