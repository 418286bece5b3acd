package native

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gemmtune/internal/format/tensile"
)

func parse(values ...string) ([]string, error) {
	s, err := ParseSpace("test", []Parameter{Numbers("Depth", 1, 0, -5000, 5000)}, "c.yaml", []tensile.Parameter{{Name: "depth", Values: values, Line: 7}})
	if err != nil {
		return nil, err
	}
	return s[0].Values, nil
}

func TestARangeIsItsNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		low, count := r.IntN(200)-100, 1+r.IntN(maxValues)
		text := fmt.Sprintf([]string{"%d..%d", "%d .. %d"}[r.IntN(2)], low, low+count-1)
		got, err := parse(text)
		if err != nil || len(got) != count || got[0] != fmt.Sprint(low) || got[count-1] != fmt.Sprint(low+count-1) {
			t.Fatalf("%s gave %d values, %v", text, len(got), err)
		}
	}
}

func TestBadRangesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{"0..2000000000": "limit of 1000", "7..3": "cannot be 7..3", "1..": "cannot be", "4999..5001": "cannot be 5001"} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), "c.yaml:7") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
