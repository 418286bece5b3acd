package gemm

import "testing"

func TestRoutinesKeepTheirSizesTied(t *testing.T) {
	syrk := Problem{Kind: RoutineKind(SyrkUpper, F64, NoTrans), M: 10, N: 10, K: 40, Batch: 1}.Packed()
	gemv := Problem{Kind: RoutineKind(Gemv, F32, Trans), M: 10, N: 1, K: 40, Batch: 1}.Packed()
	padded := gemv
	padded.LDA, padded.LDB, padded.LDC = 64, 64, 64
	for _, tc := range []struct {
		name string
		p    Problem
		// want is m, n, k, lda, ldb and ldc.
		want [6]int64
	}{
		{"syrk's n follows m", syrk.Resized("m", 7), [6]int64{7, 7, 40, 7, 7, 7}},
		{"syrk's m follows n", syrk.WithSizes(Sizes{5, 20, 30}), [6]int64{20, 20, 30, 20, 20, 20}},
		{"gemv has one column", gemv.WithSizes(Sizes{5, 2, 30}), [6]int64{5, 1, 30, 30, 30, 5}},
		{"gemv's vectors have no padding", padded.Normal(), [6]int64{10, 1, 40, 64, 40, 10}},
	} {
		if got := [6]int64{tc.p.M, tc.p.N, tc.p.K, tc.p.LDA, tc.p.LDB, tc.p.LDC}; got != tc.want {
			t.Errorf("%s: got %v, want %v", tc.name, got, tc.want)
		}
	}
	bounds := Bounds{Low: Sizes{5, 7, 20}, High: Sizes{15, 20, 80}}
	for r, want := range map[Routine]string{
		GEMM: "m 5..15, n 7..20, k 20..80", SyrkLower: "m 7..15, n 7..15, k 20..80", Gemv: "m 5..15, n 1, k 20..80",
	} {
		if got := bounds.For(r).String(); got != want {
			t.Errorf("%q has the bounds %s, want %s", r, got, want)
		}
	}
}
