package backend

import (
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestContentsEmulateWhereTheServingEntryDoes(t *testing.T) {
	at := func(n int64) gemm.Problem { return testenv.Job(gemm.F32, "TN", 512, n, 512).Problem }
	around := func(n int64) gemm.Region { return gemm.Region{Centre: at(n), Bounds: gemm.DefaultBounds(at(n))} }
	c := Contents{Entries: []gemm.Problem{at(100), at(200), at(300)}, Regions: []gemm.Region{around(100), around(200)}, Emulated: []gemm.Problem{at(200)}}
	for _, tc := range []struct {
		name string
		n    int64
		want bool
	}{
		{"its own entry", 200, true},
		{"its region alone", 350, true},
		{"both regions, in a cell nearer to it", 150, true},
		{"both regions, in a cell nearer to the other", 110, false},
		{"another entry within its region", 300, false},
		{"no region", 500, false},
	} {
		if got := c.Emulates(at(tc.n)); got != tc.want {
			t.Errorf("%s: n = %d gives %v", tc.name, tc.n, got)
		}
	}
}
