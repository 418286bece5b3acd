package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
)

// MaxCombinations bounds a sweep. At a tenth of a second each, that many take more than a day.
const MaxCombinations = 1_000_000

// Plan is the cases of a sweep in order, each once.
type Plan struct {
	Cases []blas.Case
	// Skipped counts the invalid combinations by their reason.
	Skipped map[string]int
}

// axis is one list. each puts one value after another into the case, and calls next.
type axis struct {
	count float64
	each  func(c *blas.Case, next func())
}

func listAxis[T any](values []T, set func(*blas.Case, T)) axis {
	return axis{float64(len(values)), func(c *blas.Case, next func()) {
		for _, value := range values {
			set(c, value)
			next()
		}
	}}
}

func numberAxis(list numbers, set func(c *blas.Case, x int64, relative bool)) axis {
	return axis{list.count(), func(c *blas.Case, next func()) {
		for x, relative := range list.all() {
			set(c, x, relative)
			next()
		}
	}}
}

// letterAxes and the others hold only what the routine takes, so that a list which it ignores repeats no case.
func (s Sweep) letterAxes(k kernel) (axes []axis) {
	for _, name := range k.routine.Arguments {
		letters := s.letters[name]
		if letter, named := k.letters[name]; named {
			letters = []byte{letter}
		}
		if letters != nil {
			axes = append(axes, listAxis(letters, func(c *blas.Case, letter byte) {
				if letter == 'C' && !c.Type.Complex() {
					letter = 'T'
				}
				*c.Letter(name) = letter
			}))
		}
	}
	return axes
}

func (s Sweep) sizeAxes(r *blas.Routine, g grid) (axes []axis) {
	for _, name := range sizeNames {
		var served []string
		for _, size := range sizeNames {
			if r.Takes(size) && (size == name && g[size] != nil || g[size] == nil && name == g.leader()) {
				served = append(served, size)
			}
		}
		if served != nil {
			axes = append(axes, numberAxis(g[name], func(c *blas.Case, x int64, _ bool) {
				for _, size := range served {
					*c.Number(size) = x
				}
			}))
		}
	}
	axes = append(axes, numberAxis(s.numbers["batch"], func(c *blas.Case, x int64, _ bool) { c.Batch = x }))
	for which, operand := range []string{"a", "b", "c"} {
		lds := g["ld"+operand]
		if lds == nil {
			lds = s.numbers["ld"+operand]
		}
		if r.Takes("ld" + operand) {
			axes = append(axes, numberAxis(lds, func(c *blas.Case, x int64, relative bool) {
				c.LD[which] = x
				if relative || x == 0 {
					c.LD[which] += c.Operand(which).Rows
				}
			}))
		}
		if r.Takes(strings.ToUpper(operand)) {
			axes = append(axes, numberAxis(s.numbers["off"+operand], func(c *blas.Case, x int64, _ bool) { c.Offset[which] = x }))
		}
	}
	if r.Takes("alpha") {
		axes = append(axes, listAxis(s.scalars["alpha"], func(c *blas.Case, x complex128) { c.Alpha = x }))
	}
	if r.Takes("beta") {
		axes = append(axes, listAxis(s.scalars["beta"], func(c *blas.Case, x complex128) { c.Beta = x }))
	}
	return axes
}

func combinations(axes []axis) float64 {
	n := 1.0
	for _, a := range axes {
		n *= a.count
	}
	return n
}

// cross visits every combination. The last axis changes fastest.
func cross(c *blas.Case, axes []axis, visit func()) {
	if len(axes) == 0 {
		visit()
		return
	}
	axes[0].each(c, func() { cross(c, axes[1:], visit) })
}

// Count is the number of combinations, valid or not.
func (s Sweep) Count() (n float64) {
	sizes := map[*blas.Routine]float64{}
	for _, k := range s.kernels {
		if sizes[k.routine] == 0 {
			for _, g := range s.grids {
				sizes[k.routine] += combinations(s.sizeAxes(k.routine, g))
			}
		}
		n += combinations(s.letterAxes(k)) * sizes[k.routine]
	}
	return n
}

// Expand lists the cases. It refuses a sweep that is too large, or that has no valid case.
func (s Sweep) Expand() (Plan, error) {
	p, seen := Plan{Skipped: map[string]int{}}, map[blas.Case]bool{}
	if n := s.Count(); n > MaxCombinations {
		return p, fault.Input("the sweep has %s combinations, and the limit is %s; give each range a step, as in 64:4096:+64, or use --square",
			humanize.Commaf(n), humanize.Comma(MaxCombinations))
	}
	for _, k := range s.kernels {
		c := blas.Case{Routine: k.routine, Type: k.t, Alpha: 1}
		keep := func() {
			if seen[c] {
				return
			}
			seen[c] = true
			if reason := c.Invalid(); reason != "" {
				p.Skipped[reason]++
			} else {
				p.Cases = append(p.Cases, c)
			}
		}
		cross(&c, s.letterAxes(k), func() {
			for _, g := range s.grids {
				cross(&c, s.sizeAxes(k.routine, g), keep)
			}
		})
	}
	if len(p.Cases) == 0 {
		return p, fault.Input("no combination is valid: %s", p.Reasons())
	}
	return p, nil
}

// Invalid is the number of combinations that were skipped.
func (p Plan) Invalid() (n int) {
	for _, count := range p.Skipped {
		n += count
	}
	return n
}

// Reasons lists why they were, with a count for each.
func (p Plan) Reasons() string {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(p.Skipped)) {
		reasons = append(reasons, fmt.Sprintf("%s (%d)", reason, p.Skipped[reason]))
	}
	return strings.Join(reasons, "; ")
}
