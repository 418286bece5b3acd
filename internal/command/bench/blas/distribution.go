package blas

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Distribution is how an operand is filled.
type Distribution struct {
	// Kind is its place among uniform, gaussian, linear and identity.
	Kind       int
	Parameters [3]float64
}

var distributions = []struct {
	name       string
	parameters []string
	defaults   [3]float64
}{
	{"uniform", []string{"min", "max"}, [3]float64{-0.5, 0.5}},
	{"gaussian", []string{"mean", "stddev"}, [3]float64{0, 1}},
	{"linear", []string{"offset", "delta_row", "delta_column"}, [3]float64{0, 1, 1}},
	{"identity", nil, [3]float64{}},
}

// ParseDistribution reads a name and its parameters, as in uniform,min:-1,max:1.
func ParseDistribution(text string) (Distribution, error) {
	parts := strings.Split(strings.ToLower(text), ",")
	for kind, known := range distributions {
		if known.name != strings.TrimSpace(parts[0]) {
			continue
		}
		d := Distribution{kind, known.defaults}
		for _, part := range parts[1:] {
			key, value, _ := strings.Cut(strings.Replace(part, "=", ":", 1), ":")
			at := slices.Index(known.parameters, strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
			x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			if at < 0 || err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
				return d, fmt.Errorf("%q is no parameter of %s with a finite value; write it as in %s", part, known.name, Distribution{kind, known.defaults})
			}
			d.Parameters[at] = x
		}
		if p := d.Parameters; known.name == "uniform" && p[0] > p[1] || known.name == "gaussian" && p[1] < 0 {
			return d, fmt.Errorf("%s has no values; keep min at most max, and stddev at least 0", d)
		}
		return d, nil
	}
	return Distribution{}, fmt.Errorf("%q is no distribution; use uniform, gaussian, linear or identity, as in uniform,min:-1,max:1", parts[0])
}

// String is what ParseDistribution reads.
func (d Distribution) String() string {
	text := distributions[d.Kind].name
	for i, name := range distributions[d.Kind].parameters {
		text += "," + name + ":" + strconv.FormatFloat(d.Parameters[i], 'g', -1, 64)
	}
	return text
}

// Data is what the operands hold.
type Data struct {
	Distributions [3]Distribution
	Seed          uint64
}
