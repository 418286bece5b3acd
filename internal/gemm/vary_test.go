package gemm

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestParseVary(t *testing.T) {
	if got, err := ParseVary(" M = 5..20 , k=1..1,"); err != nil || !slices.Equal(got, []Vary{{"m", 5, 20}, {"k", 1, 1}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"m", "m=5", "x=1..2", "m=0..4", "m=9..3", "m=1..3000000000", "m=1..2000000000"} {
		if _, err := ParseVary(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestCentresCoverEverySizeAskedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := rapid.Int64Range(1, 300).Draw(t, "low")
		high := rapid.Int64Range(low, 3000).Draw(t, "high")
		all, err := ParseVary(fmt.Sprintf("n=%d..%d", low, high))
		if err != nil {
			t.Fatal(err)
		}
		tuned := rapid.SliceOfN(rapid.Int64Range(1, 4000), 0, 3).Draw(t, "tuned")
		centres := append(all[0].Centres(tuned), tuned...)
		for size := low; size <= high; size++ {
			holds := func(centre int64) bool {
				return size <= centre && DefaultBounds(Problem{M: 1, N: centre, K: 1}).Contains(Sizes{1, size, 1})
			}
			if !slices.ContainsFunc(centres, holds) {
				t.Fatalf("no region around %v holds %d", centres, size)
			}
		}
	})
}
