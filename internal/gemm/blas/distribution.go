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
	Name       string
	Parameters [3]float64
}

// Uniform is the default.
var Uniform = Distribution{"uniform", [3]float64{-0.5, 0.5}}

// distributions are those of a sweep, with their default parameters.
var distributions = []Distribution{Uniform, {"gaussian", [3]float64{0, 1}}, {"linear", [3]float64{0, 1, 1}}, {Name: "identity"}}

var parameterNames = map[string][]string{
	"uniform": {"min", "max"}, "gaussian": {"mean", "stddev"}, "linear": {"offset", "delta_row", "delta_column"},
}

// ParseDistribution reads a name and its parameters, as in uniform,min:-1,max:1.
func ParseDistribution(text string) (Distribution, error) {
	parts := strings.Split(strings.ToLower(text), ",")
	kind := slices.IndexFunc(distributions, func(d Distribution) bool { return d.Name == strings.TrimSpace(parts[0]) })
	if kind < 0 {
		return Distribution{}, fmt.Errorf("%q is no distribution; use uniform, gaussian, linear or identity, as in uniform,min:-1,max:1", parts[0])
	}
	d := distributions[kind]
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(strings.Replace(part, "=", ":", 1), ":")
		at := slices.Index(parameterNames[d.Name], strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
		x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if at < 0 || err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return d, fmt.Errorf("%q is no parameter of %s with a finite value; write it as in %s", part, d.Name, distributions[kind])
		}
		d.Parameters[at] = x
	}
	if p := d.Parameters; d.Name == "uniform" && p[0] > p[1] || d.Name == "gaussian" && p[1] < 0 {
		return d, fmt.Errorf("%s has no values; keep min at most max, and stddev at least 0", d)
	}
	return d, nil
}

// String is what ParseDistribution reads.
func (d Distribution) String() string {
	text := d.Name
	for i, name := range parameterNames[d.Name] {
		text += "," + name + ":" + strconv.FormatFloat(d.Parameters[i], 'g', -1, 64)
	}
	return text
}

// Largest is about the largest magnitude in a square matrix of some order.
func (d Distribution) Largest(order int64) float64 {
	p0, p1, p2 := math.Abs(d.Parameters[0]), math.Abs(d.Parameters[1]), math.Abs(d.Parameters[2])
	switch d.Name {
	case "gaussian":
		return p0 + 4*p1
	case "linear":
		return p0 + float64(order-1)*(p1+p2)
	}
	return max(p0, p1)
}

// Data is what the operands hold.
type Data struct {
	Distributions [3]Distribution
	Seed          uint64
}

// IsUniform reports whether every operand has the default distribution.
func (d Data) IsUniform() bool { return d.Distributions == [3]Distribution{Uniform, Uniform, Uniform} }
