package logic

import (
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tensile"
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

// Problem is the whole problem of a row that has a Rest, in a file of the given kind.
func (r Row) Problem(kind gemm.Kind) (gemm.Problem, error) {
	var rest Rest
	if len(r.Extra) != 1 || r.Extra[0].Decode(&rest) != nil || !slices.Contains([]gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}, rest.Beta) {
		return gemm.Problem{}, fmt.Errorf("the row lacks its third element, with Beta %s, %s or %s", gemm.BetaZero, gemm.BetaOne, gemm.BetaOther)
	}
	if rest.Epilogue != "" && rest.Epilogue != gemm.EpilogueBias {
		return gemm.Problem{}, fmt.Errorf("its Epilogue is %q, not %s", rest.Epilogue, gemm.EpilogueBias)
	}
	p, err := tensile.ProblemOf(kind, r.Size, rest.Strides)
	if size := [3]int64{p.M, p.N, p.K}; err == nil && (rest.Low != size || rest.High != size) {
		err = fmt.Errorf("it was checked on %v alone, so Low and High must both be that", size)
	}
	p.BetaClass, p.Epilogue = rest.Beta, rest.Epilogue
	return p, err
}
