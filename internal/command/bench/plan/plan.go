// Package plan turns the lists and ranges of a sweep into its cases.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
)

// Lists are the values of a sweep as they were typed, by the names of their flags: function, precision, kernels,
// square, problemsize, batch, offa to offc, and the BLAS's own arguments.
type Lists map[string][]string

// defaultSize is that of a sweep that names none.
const defaultSize = 1024

// Sweep is what the lists mean.
type Sweep struct {
	kernels []kernel
	// grids are crossed one after the other.
	grids   []grid
	letters map[string][]byte
	numbers map[string]numbers
	scalars map[string][]complex128
}

// grid holds lists of sizes, and maybe of leading dimensions. A size that it lacks follows the first that it has.
type grid map[string]numbers

var sizeNames = []string{"m", "n", "k"}

// Given reports whether any list has a value.
func (l Lists) Given() bool {
	for name := range l {
		if l.items(name) != nil {
			return true
		}
	}
	return false
}

// items gives a flag's values, or else the defaults.
func (l Lists) items(name string, defaults ...string) (items []string) {
	for _, item := range l[name] {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return defaults
	}
	return items
}

// reader keeps the first fault, with the name of its flag.
type reader struct {
	Lists
	err error
}

func (r *reader) note(name string, err error) {
	if err != nil && r.err == nil {
		r.err = fault.Input("--%s: %w", name, err)
	}
}

func each[T any](r *reader, name string, parse func(string) (T, error), defaults ...string) (values []T) {
	for _, item := range r.items(name, defaults...) {
		value, err := parse(item)
		r.note(name, err)
		if err == nil {
			values = append(values, value)
		}
	}
	return values
}

func (r *reader) numbers(name string, defaults ...string) numbers {
	list, err := parseNumbers(r.items(name, defaults...), strings.HasPrefix(name, "ld"))
	r.note(name, err)
	return list
}

// Parse reads the lists.
func (l Lists) Parse() (Sweep, error) {
	r := &reader{Lists: l}
	s := Sweep{kernels: r.kernels(), grids: r.grids(), letters: map[string][]byte{}, numbers: map[string]numbers{}}
	for _, name := range blas.LetterNames {
		s.letters[name] = each(r, name, func(item string) (byte, error) { return parseLetter(name, item) }, blas.Letters[name][:1])
	}
	for _, operand := range []string{"a", "b", "c"} {
		s.numbers["ld"+operand], s.numbers["off"+operand] = r.numbers("ld"+operand, "+0"), r.numbers("off"+operand, "0")
	}
	s.numbers["batch"] = r.numbers("batch", "1")
	s.scalars = map[string][]complex128{"alpha": each(r, "alpha", parseScalar, "1"), "beta": each(r, "beta", parseScalar, "0")}
	return s, r.err
}

func (r *reader) kernels() (kernels []kernel) {
	if len(r.items("kernels")) > 0 {
		if len(r.items("function"))+len(r.items("precision")) > 0 {
			r.note("kernels", errors.New("it names functions and types itself; drop it, or drop -f and -r"))
		}
		return each(r, "kernels", parseKernel)
	}
	types := each(r, "precision", parseType, "s")
	for _, routine := range each(r, "function", parseRoutine, blas.GEMM.Name) {
		for _, t := range types {
			kernels = append(kernels, kernel{routine: routine, t: t})
		}
	}
	return kernels
}

func (r *reader) grids() (grids []grid) {
	crossed := grid{}
	for _, name := range sizeNames {
		if list := r.numbers(name); list != nil {
			crossed[name] = list
		}
	}
	if len(crossed) > 0 {
		grids = append(grids, crossed)
	}
	if list := r.numbers("square"); list != nil {
		grids = append(grids, grid{"m": list})
	}
	for _, lists := range each(r, "problemsize", parseProblem) {
		g := grid{}
		names := []string{"m", "n", "k", "lda", "ldb", "ldc"}
		for i, list := range lists {
			g[names[i]] = list
		}
		grids = append(grids, g)
	}
	if len(grids) == 0 {
		return []grid{{"m": {{first: defaultSize, last: defaultSize, step: 1}}}}
	}
	return grids
}

// leader is the size that those without a list follow.
func (g grid) leader() (name string) {
	for _, size := range sizeNames {
		if g[size] != nil {
			name = cmp.Or(name, size)
		}
	}
	return name
}

// Only gives the case of lists that hold one value each.
func (l Lists) Only() (blas.Case, error) {
	s, err := l.Parse()
	if err != nil {
		return blas.Case{}, err
	}
	if n := s.Count(); n != 1 {
		return blas.Case{}, fmt.Errorf("it stands for %.0f cases, not one", n)
	}
	p, err := s.Expand()
	if err != nil {
		return blas.Case{}, err
	}
	return p.Cases[0], nil
}
