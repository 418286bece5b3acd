package gemm

import "testing"

func TestWithAlignedSizes(t *testing.T) {
	halves := Kind{AType: F16, BType: F16, CType: F16, ComputeType: F32, TransA: Trans, TransB: NoTrans}
	packed := Problem{Kind: halves, M: 64, N: 128, K: 256, Batch: 1}.Packed()
	odd := Problem{Kind: halves, M: 64, N: 128, K: 479, Batch: 1, LDA: 480}.Normal()
	heads := Problem{Kind: halves, M: 64, N: 10, K: 32, Batch: 4, LDA: 128, StrideA: 32, StrideC: 644, StrideD: 644}.Normal()
	for _, tc := range []struct {
		name         string
		centre       Problem
		asked, want  Sizes
		lda, strideC int64
	}{
		{"tokens are free", packed, Sizes{64, 101, 256}, Sizes{64, 101, 256}, 256, 0},
		{"a column's length moves towards the centre's", packed, Sizes{127, 128, 129}, Sizes{120, 128, 136}, 136, 0},
		{"an odd length stays odd, and its gap stays", odd, Sizes{64, 128, 512}, Sizes{64, 128, 511}, 512, 0},
		{"the members of a batch stay apart", heads, Sizes{64, 15, 32}, Sizes{64, 15, 32}, 40, 964},
	} {
		got := tc.centre.WithAlignedSizes(tc.asked)
		if got.Sizes() != tc.want || got.LDA != tc.lda || got.StrideC != tc.strideC || !got.AlignedAs(tc.centre) {
			t.Errorf("%s: got %s", tc.name, got.ID())
		}
	}
	batch := packed
	batch.Batch = 2
	for name, pair := range map[string][2]Problem{
		"worse aligned": {packed, packed.WithSizes(Sizes{60, 128, 256})}, "better aligned": {odd, odd.WithSizes(Sizes{64, 128, 480})},
		"another batch count": {packed, batch},
	} {
		if pair[1].AlignedAs(pair[0]) {
			t.Errorf("%s: %s passes for %s", name, pair[1].ID(), pair[0].ID())
		}
	}
}
