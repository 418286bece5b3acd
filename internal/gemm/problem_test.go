package gemm

import "testing"

// small is a 4x3x2 problem with no layout given.
func small(dtype DType, transA, transB Op, batch int64) Problem {
	return Problem{Kind: Kind{AType: dtype, BType: dtype, CType: dtype, ComputeType: dtype, TransA: transA, TransB: transB},
		M: 4, N: 3, K: 2, Batch: batch, StrideA: Omitted, StrideB: Omitted, StrideC: Omitted, StrideD: Omitted, BetaClass: BetaZero}
}

func TestNormal(t *testing.T) {
	for _, tc := range []struct {
		name   string
		change func(*Problem)
		want   string
	}{
		{"omitted is packed", func(*Problem) {}, "sgemm_nn 4x3x2 batch 5 ld 4 2 4 4 stride 8 6 12 12"},
		{"a real conjugate is a transpose", func(p *Problem) { p.TransA, p.TransB = ConjTrans, Trans }, "sgemm_tt 4x3x2 batch 5 ld 2 3 4 4 stride 8 6 12 12"},
		{"a complex one stays", func(p *Problem) { *p = small(C32, ConjTrans, NoTrans, 1) }, "cgemm_cn 4x3x2 ld 2 2 4 4 stride 0 0 0 0"},
		{"too small is raised", func(p *Problem) { p.LDA, p.LDB = 1, 7 }, "sgemm_nn 4x3x2 batch 5 ld 4 7 4 4 stride 8 21 12 12"},
		{"a stride of 0 stays", func(p *Problem) { p.StrideA = 0 }, "sgemm_nn 4x3x2 batch 5 ld 4 2 4 4 stride 0 6 12 12"},
		{"D follows C", func(p *Problem) { p.LDC, p.StrideC = 6, 40 }, "sgemm_nn 4x3x2 batch 5 ld 4 2 6 6 stride 8 6 40 40"},
		{"D of its own", func(p *Problem) { p.LDD = 6 }, "sgemm_nn 4x3x2 batch 5 ld 4 2 4 6 stride 8 6 12 18"},
		{"pointers have no strides", func(p *Problem) { p.Pointers, p.StrideA = true, 99 }, "sgemm_nn_gb 4x3x2 batch 5 ld 4 2 4 4 stride 8 6 12 12"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := small(F32, NoTrans, NoTrans, 5)
			tc.change(&p)
			if p = p.Normal(); p.ID() != tc.want+" beta 0 " || p.Normal() != p {
				t.Errorf("got %q, then %q; want %q", p.ID(), p.Normal().ID(), tc.want)
			}
		})
	}
}

func TestPacked(t *testing.T) {
	p := small(F32, Trans, NoTrans, 5)
	want := p.Normal()
	if p.LDA, p.LDD, p.StrideB = 64, 64, 0; p.Packed() != want {
		t.Errorf("got %s, want %s", p.Packed().ID(), want.ID())
	}
}

func TestKindNamesDiffer(t *testing.T) {
	seen := map[string]Kind{}
	for _, a := range types {
		for _, b := range types {
			for _, c := range types {
				for _, compute := range types {
					k := Kind{AType: a.Type, BType: b.Type, CType: c.Type, ComputeType: compute.Type, TransA: NoTrans, TransB: Trans}
					if other, taken := seen[k.Name()]; taken {
						t.Fatalf("%+v and %+v are both %s", k, other, k.Name())
					}
					seen[k.Name()] = k
				}
			}
		}
	}
}

func TestFlopsAndBytes(t *testing.T) {
	shared := small(F32, NoTrans, NoTrans, 5)
	shared.StrideA = 0
	huge := small(F64, NoTrans, NoTrans, 1)
	huge.M, huge.N, huge.K = 1<<30, 1<<30, 1<<30
	for name, tc := range map[string]struct {
		p            Problem
		flops, bytes float64
	}{
		"real":           {small(F32, NoTrans, NoTrans, 1), 48, 4 * 26},
		"complex":        {small(C64, Trans, Trans, 1), 192, 16 * 26},
		"shared weights": {shared, 240, 4 * (8 + 5*18)},
		"past 64 bits":   {huge, 1 << 91, 24 << 60},
	} {
		if p := tc.p.Normal(); p.Flops() != tc.flops || p.Bytes() != tc.bytes {
			t.Errorf("%s: %g flops and %g bytes, want %g and %g", name, p.Flops(), p.Bytes(), tc.flops, tc.bytes)
		}
	}
}
