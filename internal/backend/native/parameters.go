package native

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/tuning/search"
)

// maxValues is the limit for one parameter.
const maxValues = 1000

// Parameter is one axis that a config may name.
type Parameter struct {
	Name string
	// Fallback stands where a config leaves the parameter out.
	Fallback string
	Weight   float64
	// Allowed describes the values; Parse gives one spelling of a value, or false.
	Allowed string
	Parse   func(string) (string, bool)
}

// Words is a parameter with a few choices, of which the first is the fallback.
func Words(name string, weight float64, choices ...string) Parameter {
	return Parameter{name, choices[0], weight, strings.Join(choices, ", "), func(text string) (string, bool) {
		text = strings.ToLower(text)
		return text, slices.Contains(choices, text)
	}}
}

// Numbers is a parameter that takes whole numbers.
func Numbers(name string, weight float64, fallback, low, high int) Parameter {
	return Parameter{name, strconv.Itoa(fallback), weight, fmt.Sprintf("a number from %d to %d", low, high), func(text string) (string, bool) {
		n, err := strconv.Atoi(text)
		return strconv.Itoa(n), err == nil && n >= low && n <= high
	}}
}

// ParseSpace checks the parameters of a config's group against those of a back end, and gives the space that they span.
func ParseSpace(backendName string, known []Parameter, path string, given []tensile.Parameter) (search.Space, error) {
	space := make(search.Space, len(known))
	names := make([]string, len(known))
	for i, p := range known {
		space[i], names[i] = search.Axis{Name: p.Name, Values: []string{p.Fallback}, Weight: p.Weight}, p.Name
	}
	for _, g := range given {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, g.Name) })
		if i < 0 {
			return nil, fault.Input("%s:%d: the %s back end has no parameter %s; use one of %s", path, g.Line, backendName, g.Name, strings.Join(names, ", "))
		}
		texts := expand(g.Values)
		if len(texts) > maxValues {
			return nil, fault.Input("%s:%d: %s has more than the limit of %d values; list fewer", path, g.Line, g.Name, maxValues)
		}
		space[i].Values = nil
		for _, text := range texts {
			value, ok := known[i].Parse(text)
			if !ok {
				return nil, fault.Input("%s:%d: %s cannot be %s; use %s", path, g.Line, g.Name, text, known[i].Allowed)
			}
			if !slices.Contains(space[i].Values, value) {
				space[i].Values = append(space[i].Values, value)
			}
		}
	}
	return space, nil
}

// expand spells out ranges such as 0..7. It stops once it is past the limit.
func expand(values []string) []string {
	var all []string
	for _, text := range values {
		from, to, _ := strings.Cut(text, "..")
		low, errLow := strconv.ParseInt(strings.TrimSpace(from), 10, 32)
		high, errHigh := strconv.ParseInt(strings.TrimSpace(to), 10, 32)
		if errLow != nil || errHigh != nil || low > high {
			all = append(all, text)
			continue
		}
		for n := low; n <= high && len(all) <= maxValues; n++ {
			all = append(all, strconv.FormatInt(n, 10))
		}
	}
	return all
}
