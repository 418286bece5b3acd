package blas

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestADistributionThatIsReadPrintsAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		known := rapid.SampledFrom(distributions).Draw(t, "kind")
		text, ordered := known.Name, true
		var want [3]float64
		for i, name := range parameterNames[known.Name] {
			want[i] = rapid.Float64Range(-1e9, 1e9).Draw(t, name)
			text += rapid.SampledFrom([]string{",", ", "}).Draw(t, "comma") + name + rapid.SampledFrom([]string{":", "="}).Draw(t, "sign") + FormatScalar(complex(want[i], 0))
		}
		if known.Name == "uniform" && want[0] > want[1] || known.Name == "gaussian" && want[1] < 0 {
			ordered = false
		}
		d, err := ParseDistribution(strings.ToUpper(text))
		again, errAgain := ParseDistribution(d.String())
		if ordered != (err == nil) || ordered && (d.Parameters != want || again != d || errAgain != nil) {
			t.Fatalf("%q reads as %v, %v, and then as %v, %v", text, d, err, again, errAgain)
		}
	})
}

func TestBadDistributionsAreRefused(t *testing.T) {
	for _, text := range []string{"", "normal", "uniform,min", "uniform,min:nan", "identity,min:0", "gaussian,mean:1,5"} {
		if d, err := ParseDistribution(text); err == nil {
			t.Errorf("%q reads as %v", text, d)
		}
	}
}
