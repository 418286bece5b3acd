package logic

import (
	"fmt"
	"slices"

	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Rest is the third element of a row in gemmtune's own logic: what Tensile's rows do not hold.
type Rest struct {
	Strides  []int64        `yaml:"Strides,omitempty"`
	Beta     gemm.BetaClass `yaml:"Beta"`
	Epilogue string         `yaml:"Epilogue,omitempty"`
	Options  gemm.Options   `yaml:",inline"`
	// Low and High bound m, n and k.
	Low  [3]int64 `yaml:"Low"`
	High [3]int64 `yaml:"High"`
	// NoAlignedLD and SameAlignment are those of a region's gemm.Bounds.
	NoAlignedLD   bool `yaml:"NoAlignedLD,omitempty"`
	SameAlignment bool `yaml:"SameAlignment,omitempty"`
}

// RestOf is the third element of a problem's row.
func RestOf(p gemm.Problem) Rest {
	size := [3]int64{p.M, p.N, p.K}
	return Rest{Strides: tensile.Strides(p), Beta: p.BetaClass, Epilogue: p.Epilogue, Options: p.Options, Low: size, High: size}
}

// problem reads a row of gemmtune's own logic, in a file of the given kind.
func (r Row) problem(kind gemm.Kind) (p gemm.Problem, rest Rest, err error) {
	classes := []gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}
	if len(r.Extra) != 1 || r.Extra[0].Decode(&rest) != nil || !slices.Contains(classes, rest.Beta) {
		return p, rest, fmt.Errorf("the row lacks its third element, with Beta %s, %s or %s", gemm.BetaZero, gemm.BetaOne, gemm.BetaOther)
	}
	p, err = tensile.ProblemOf(kind, r.Size, rest.Strides, rest.Epilogue)
	p.BetaClass, p.Options = rest.Beta, rest.Options
	return p, rest, err
}

// Region returns the problems that a row serves whose solution has a general kernel.
func (r Row) Region(kind gemm.Kind) (gemm.Region, error) {
	p, rest, err := r.problem(kind)
	region := gemm.Region{Centre: p, Bounds: gemm.Bounds{Low: rest.Low, High: rest.High, NoAlignedLD: rest.NoAlignedLD, SameAlignment: rest.SameAlignment}}
	if err == nil && !region.Contains(p.Sizes()) {
		err = fmt.Errorf("its sizes %v must lie between its Low and its High", p.Sizes())
	}
	return region, err
}

// Range returns the problems that any other row serves.
func (r Row) Range(kind gemm.Kind) (gemm.Range, error) {
	p, rest, err := r.problem(kind)
	if err != nil {
		return gemm.Range{}, err
	}
	high := [3]int64{p.M, p.N, p.K}
	along, varying := 0, 0
	for i := range high {
		if rest.Low[i] != high[i] {
			along = i
			varying++
		}
	}
	low := rest.Low[along]
	tooLarge := varying > 0 && high[along] > gemm.MaxRangeSize
	if rest.High != high || varying > 1 || low < 1 || low > high[along] || tooLarge {
		return gemm.Range{}, fmt.Errorf("its High must be %v, and its Low the same or smaller in one size of at most %d", high, gemm.MaxRangeSize)
	}
	return gemm.Range{Top: p, Along: gemm.Dimensions[along], Low: low}, nil
}
