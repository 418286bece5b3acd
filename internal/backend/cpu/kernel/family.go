// Package kernel is the CPU back end's kernel families: their parameters, which of their plans can run, which are
// worth timing first, and the C units that they become. A family's rules are in its own files.
package kernel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/native"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Form names a family.
type Form string

// Of two families whose seeds cost the same, the earlier is tried first.
var families = []family{
	baked{},
	outer{},
	dot{blocked{vectorsAlongK: true}},
	dpbf16{blocked{inPairs: true}},
	amx{blocked{inPairs: true}},
}

type family interface {
	name() Form
	// parameters are its axes of the search space, besides those that Parse lists. Families may share one.
	parameters() []native.Parameter
	// alongK reports whether its vectors run along k in both operands, not along the rows of x.
	alongK() bool
	// takesPairs reports whether its micro-kernel multiplies bf16 in pairs.
	takesPairs() bool
	// fixesSizes reports whether each size needs a kernel of its own.
	fixesSizes() bool
	// fit completes a plan that has its tile. Parameters without effect get one value, so that equal plans are timed once.
	fit(g Guide, p Plan, v View, c search.Candidate) Plan
	// check must refuse any numbers that its kernels cannot take: a logic file may hold anything.
	check(p Plan, problem gemm.Problem, isa ISA) error
	// cycles is a rough guess at the time. It orders tiles and drops hopeless plans; measurement does the rest.
	cycles(g Guide, p Plan, v View) float64
	// starts are the tiles to start with, cheapest first, and seeds the ways to run one, likeliest first.
	starts(g Guide, swap bool) []start
	seeds(g Guide, s start) []search.Candidate
	// describe gives the parameters that fit sets.
	describe(p Plan) string
	generate(g Generator, problem gemm.Problem, p Plan) Code
}

// find gives nil for an unknown name.
func (name Form) find() family {
	for _, f := range families {
		if f.name() == name {
			return f
		}
	}
	return nil
}

func parseTile(text string) (tile [2]int) {
	rows, cols, _ := strings.Cut(strings.Trim(text, "[]"), ", ")
	tile[0], _ = strconv.Atoi(rows)
	tile[1], _ = strconv.Atoi(cols)
	return tile
}

func tileText(tile [2]int) string { return fmt.Sprintf("[%d, %d]", tile[0], tile[1]) }

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	known := []native.Parameter{
		native.Words("Swap", 1, "false", "true"),
		native.Words("VectorBits", 0.5, "512", "256", "128"),
		{
			Name: "ThreadTile", Fallback: "[2, 6]", Weight: 2.5, Allowed: fmt.Sprintf("[rows, columns], each from 1 to %d", maxTile),
			Parse: func(text string) (string, bool) { return tileText(parseTile(text)), tileInRange(parseTile(text)) },
		},
	}
	var names []string
	for _, f := range families {
		names = append(names, string(f.name()))
		for _, p := range f.parameters() {
			if !slices.ContainsFunc(known, func(k native.Parameter) bool { return k.Name == p.Name }) {
				known = append(known, p)
			}
		}
	}
	form := native.Words("Form", 1, names...)
	form.Fallback = string(defaultForm)
	return native.ParseSpace("CPU", slices.Insert(known, 0, form), path, given)
}
