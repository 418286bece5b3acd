package tensile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

// Exact is a problem's size in Tensile's order: m, n, batch, k, ldd, ldc, lda, ldb.
func Exact(p gemm.Problem) []int64 {
	return []int64{p.M, p.N, p.Batch, p.K, p.LDD, p.LDC, p.LDA, p.LDB}
}

// Strides lists the batch strides of A, B, C and D, or nothing for a batch of one.
func Strides(p gemm.Problem) []int64 {
	if p.Batch == 1 {
		return nil
	}
	return []int64{p.StrideA, p.StrideB, p.StrideC, p.StrideD}
}

// ProblemOf undoes Exact and Strides, and refuses an epilogue that is unknown.
func ProblemOf(kind gemm.Kind, exact, strides []int64, epilogue string) (gemm.Problem, error) {
	if _, known := gemm.EpilogueNamed(epilogue); !known {
		var names []string
		for _, e := range gemm.Epilogues()[1:] {
			names = append(names, e.Name)
		}
		return gemm.Problem{}, fmt.Errorf("the Epilogue %q is unknown; leave it out, or use one of: %s", epilogue, strings.Join(names, ", "))
	}
	switch {
	case len(exact) != 4 && len(exact) != 8:
		return gemm.Problem{}, errors.New("a size must be [m, n, batch, k] or [m, n, batch, k, ldd, ldc, lda, ldb]")
	case slices.Min(exact[:4]) < 1 || slices.Max(exact) > gemm.MaxDimension:
		return gemm.Problem{}, fmt.Errorf("every number of a size must be from 1 to %d", gemm.MaxDimension)
	case len(strides) == 0:
		strides = []int64{gemm.Omitted, gemm.Omitted, gemm.Omitted, gemm.Omitted}
	case len(strides) != 4 || slices.Min(strides) < 0 || slices.Max(strides) > gemm.MaxDimension*gemm.MaxDimension:
		return gemm.Problem{}, errors.New("the Strides must be four numbers that are not negative: those of A, B, C and D")
	}
	var e [8]int64
	copy(e[:], exact)
	return gemm.Problem{
		Kind: kind, M: e[0], N: e[1], Batch: e[2], K: e[3], LDD: e[4], LDC: e[5], LDA: e[6], LDB: e[7],
		StrideA: strides[0], StrideB: strides[1], StrideC: strides[2], StrideD: strides[3], Epilogue: epilogue,
	}.Normal(), nil
}

// size is an item of ProblemSizes, with the rest of the problem beside it.
type size struct {
	Exact     []int64      `yaml:"Exact"`
	Strides   []int64      `yaml:"Strides,omitempty"`
	Alpha     gemm.Scalar  `yaml:"Alpha"`
	AlphaImag gemm.Scalar  `yaml:"AlphaImag,omitempty"`
	Beta      gemm.Scalar  `yaml:"Beta"`
	BetaImag  gemm.Scalar  `yaml:"BetaImag,omitempty"`
	Epilogue  string       `yaml:"Epilogue,omitempty"`
	Options   gemm.Options `yaml:",inline"`
	Calls     int64        `yaml:"Calls"`
}

func parseSize(f yamlfile.File, n *yaml.Node, kind gemm.Kind) (gemm.Job, error) {
	if err := f.OnlyKeys(n, "Exact", "Strides", "Alpha", "AlphaImag", "Beta", "BetaImag", "Epilogue",
		"Flags", "Scales", "RowScales", "FastAccumulation", "BiasType", "Calls"); err != nil {
		return gemm.Job{}, err
	}
	s := size{Alpha: 1, Calls: 1}
	if err := n.Decode(&s); err != nil {
		return gemm.Job{}, f.Explain(err)
	}
	p, err := ProblemOf(kind, s.Exact, s.Strides, s.Epilogue)
	if err != nil {
		return gemm.Job{}, f.Errorf(n, "%w", err)
	}
	if s.Calls < 1 {
		return gemm.Job{}, f.Errorf(n, "Calls is %d; use a positive count", s.Calls)
	}
	if !s.Options.Valid() {
		return gemm.Job{}, f.Errorf(n, "one of %s is unknown; Flags is a sum of 2, 4 and 16, Scales has letters of abcd, "+
			"RowScales needs Scales: ab, and BiasType is such as f32_r", s.Options.Words())
	}
	p.BetaClass, p.Options = gemm.ClassOf(s.Beta, s.BetaImag), s.Options
	return gemm.Job{Problem: p, Alpha: s.Alpha, AlphaImag: s.AlphaImag, Beta: s.Beta, BetaImag: s.BetaImag, Calls: s.Calls}, nil
}

func sizeNode(j gemm.Job, plain bool) (*yaml.Node, error) {
	if plain {
		exact, err := yamlfile.Flow(Exact(j.Problem))
		return yamlfile.Pair("Exact", exact), err
	}
	return yamlfile.Flow(size{Exact(j.Problem), Strides(j.Problem), j.Alpha, j.AlphaImag, j.Beta, j.BetaImag, j.Epilogue, j.Options, j.Calls})
}

// SelectionKey is the part of a problem by which a Tensile library picks a kernel.
func SelectionKey(p gemm.Problem) gemm.Problem {
	return gemm.Problem{Kind: p.Kind, M: p.M, N: p.N, K: p.K, Batch: p.Batch}
}
