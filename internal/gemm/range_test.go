package gemm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func sized(transB Op, m, n, k int64) Job {
	p := Problem{Kind: Kind{AType: F32, BType: F32, CType: F32, ComputeType: F32, TransA: Trans, TransB: transB}, M: m, N: n, K: k, Batch: 2}
	return Job{Problem: p.Packed(), Calls: 1}
}

func spans(jobs ...Job) (all []string) {
	for _, g := range Gaps(jobs) {
		all = append(all, fmt.Sprintf("%s %d-%d ldb %d", g.Along, g.Low, g.High(), g.Top.LDB))
	}
	return all
}

func TestGaps(t *testing.T) {
	inBuffer := func(n int64) Job {
		j := sized(Trans, 8, n, 8)
		j.LDB, j.StrideB = 16, 16*8
		return j
	}
	for _, tc := range []struct {
		name      string
		got, want []string
	}{
		{"cut at powers of two, heaviest first", spans(sized(NoTrans, 8, 1, 9), sized(NoTrans, 8, 4, 9), sized(NoTrans, 8, 16, 9), sized(NoTrans, 8, 64, 9)),
			[]string{"n 33-63 ldb 9", "n 17-32 ldb 9", "n 9-15 ldb 9", "n 5-8 ldb 9", "n 2-3 ldb 9"}},
		{"a packed leading dimension follows", spans(sized(Trans, 8, 4, 8), sized(Trans, 8, 8, 8), sized(Trans, 8, 9, 8)), []string{"n 5-7 ldb 7"}},
		{"a buffer's stays, even where the largest size fills it", spans(inBuffer(8), inBuffer(9), inBuffer(16)), []string{"n 10-15 ldb 16"}},
		{"two sizes are no series", spans(sized(NoTrans, 8, 4, 8), sized(NoTrans, 8, 16, 8)), nil},
		{"nor are sizes that vary together", spans(sized(NoTrans, 4, 4, 8), sized(NoTrans, 8, 8, 8), sized(NoTrans, 16, 16, 8)), nil},
		{"no range passes the limit", spans(sized(NoTrans, 8, 1, 8000), sized(NoTrans, 8, 1, 9000), sized(NoTrans, 8, 1, 20000)), []string{"k 8001-8192 ldb 8192"}},
	} {
		if !slices.Equal(tc.got, tc.want) {
			t.Errorf("%s: got %q", tc.name, tc.got)
		}
	}
}

func TestGapsHoldEachUnloggedSizeOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		d, base := Dimensions[r.IntN(3)], sized([]Op{NoTrans, Trans}[r.IntN(2)], 7, 5, 3)
		var jobs []Job
		sizes := r.Perm(300)[:3+r.IntN(4)]
		for _, size := range sizes {
			jobs = append(jobs, Job{Problem: base.Resized(d, int64(size+1)), Calls: 1})
		}
		gaps := Gaps(jobs)
		for size := range 300 {
			p, holders := base.Resized(d, int64(size+1)), 0
			for _, g := range gaps {
				if g.Holds(p) {
					holders++
				}
			}
			inside := size > slices.Min(sizes) && size < slices.Max(sizes) && !slices.Contains(sizes, size)
			if p != p.Packed() || holders > 1 || (holders == 1) != inside {
				t.Fatalf("%s of %v: %s is in %d ranges", d, sizes, p.ID(), holders)
			}
		}
	}
}
