// Package space is what the CPU back end knows before anything is timed: the parameters of a search space,
// how a candidate becomes a plan for one problem, and which plans are worth starting with.
package space

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/fault"
	"gemmtune/internal/search"
	"gemmtune/internal/tensile"
)

type parameter struct {
	name string
	// fallback stands where a config leaves the parameter out.
	fallback string
	weight   float64
	// allowed describes the values; parse gives one spelling of a value, or false.
	allowed string
	parse   func(string) (string, bool)
}

func words(name string, weight float64, choices ...string) parameter {
	return parameter{name, choices[0], weight, strings.Join(choices, ", "), func(text string) (string, bool) {
		text = strings.ToLower(text)
		return text, slices.Contains(choices, text)
	}}
}

func numbers(name string, weight float64, fallback, low, high int) parameter {
	return parameter{name, strconv.Itoa(fallback), weight, fmt.Sprintf("a number from %d to %d", low, high), func(text string) (string, bool) {
		n, err := strconv.Atoi(text)
		return strconv.Itoa(n), err == nil && n >= low && n <= high
	}}
}

func parseTile(text string) (tile [2]int, ok bool) {
	rows, cols, _ := strings.Cut(strings.Trim(text, "[]"), ", ")
	tile[0], _ = strconv.Atoi(rows)
	tile[1], _ = strconv.Atoi(cols)
	return tile, min(tile[0], tile[1]) >= 1 && max(tile[0], tile[1]) <= kernel.MaxTile
}

func tileText(tile [2]int) string { return fmt.Sprintf("[%d, %d]", tile[0], tile[1]) }

var parameters = []parameter{
	words("Form", 1, "outer", "dot", "baked"),
	words("Swap", 1, "false", "true"),
	words("VectorBits", 0.5, "512", "256", "128"),
	{"ThreadTile", "[2, 6]", 2.5, fmt.Sprintf("[rows, columns], each from 1 to %d", kernel.MaxTile), func(text string) (string, bool) {
		tile, ok := parseTile(text)
		return tileText(tile), ok
	}},
	numbers("DepthU", 2.5, 256, 1, 1<<20),
	numbers("BlockRows", 1, 192, 1, 1<<20),
	numbers("BlockCols", 0.7, 4096, 1, 1<<20),
	words("PackX", 2, "packed", "fused", "none"),
	words("PackY", 2, "packed", "none"),
	words("LoopOrder", 2, "cols", "rows"),
	words("Split", 2, "rows", "cols", "k", "grid", "none"),
	numbers("ThreadDivisor", 1, 1, 1, 512),
	numbers("TasksPerThread", 0.7, 1, 1, 64),
	numbers("PrefetchX", 1.5, 0, -1024, 64),
	numbers("PrefetchY", 1, 0, -1024, 64),
}

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	space := make(search.Space, len(parameters))
	names := make([]string, len(parameters))
	for i, p := range parameters {
		space[i], names[i] = search.Axis{Name: p.name, Values: []string{p.fallback}, Weight: p.weight}, p.name
	}
	for _, g := range given {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, g.Name) })
		if i < 0 {
			return nil, fault.Input("%s:%d: the CPU back end has no parameter %s; use one of %s", path, g.Line, g.Name, strings.Join(names, ", "))
		}
		const most = 1000
		if len(g.Values) > most {
			return nil, fault.Input("%s:%d: %s has more than the limit of %d values; list fewer", path, g.Line, g.Name, most)
		}
		space[i].Values = nil
		for _, text := range g.Values {
			value, ok := parameters[i].parse(text)
			if !ok {
				return nil, fault.Input("%s:%d: %s cannot be %s; use %s", path, g.Line, g.Name, text, parameters[i].allowed)
			}
			if !slices.Contains(space[i].Values, value) {
				space[i].Values = append(space[i].Values, value)
			}
		}
	}
	return space, nil
}
