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
	// Low and High bound m, n and k.
	Low  [3]int64 `yaml:"Low"`
	High [3]int64 `yaml:"High"`
}

// RestOf is the third element of a problem's row.
func RestOf(p gemm.Problem) Rest {
	size := [3]int64{p.M, p.N, p.K}
	return Rest{tensile.Strides(p), p.BetaClass, p.Epilogue, size, size}
}

// Range is the problems of a row that has a Rest, in a file of the given kind. Most rows have one.
func (r Row) Range(kind gemm.Kind) (gemm.Range, error) {
	var rest Rest
	if len(r.Extra) != 1 || r.Extra[0].Decode(&rest) != nil || !slices.Contains([]gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}, rest.Beta) {
		return gemm.Range{}, fmt.Errorf("the row lacks its third element, with Beta %s, %s or %s", gemm.BetaZero, gemm.BetaOne, gemm.BetaOther)
	}
	if rest.Epilogue != "" && rest.Epilogue != gemm.EpilogueBias {
		return gemm.Range{}, fmt.Errorf("its Epilogue is %q, not %s", rest.Epilogue, gemm.EpilogueBias)
	}
	p, err := tensile.ProblemOf(kind, r.Size, rest.Strides)
	if err != nil {
		return gemm.Range{}, err
	}
	p.BetaClass, p.Epilogue = rest.Beta, rest.Epilogue
	high, along := [3]int64{p.M, p.N, p.K}, 0
	for i := range high {
		if rest.Low[i] != high[i] {
			along = i
		}
	}
	low := high
	low[along] = rest.Low[along]
	if rest.High != high || rest.Low != low || low[along] < 1 || low[along] > high[along] || low != high && high[along] > gemm.MaxRangeSize {
		return gemm.Range{}, fmt.Errorf("its High must be %v, and its Low the same or smaller in one size of at most %d", high, gemm.MaxRangeSize)
	}
	return gemm.Range{Top: p, Along: gemm.Dimensions[along], Low: low[along]}, nil
}
