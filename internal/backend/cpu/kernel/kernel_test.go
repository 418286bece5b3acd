package kernel

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gemmtune/configs"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

func parse(text string) (search.Space, error) {
	f, err := yamlfile.Parse("c.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	given, err := tensile.ParseParameters(f, f.Root)
	if err != nil {
		return nil, err
	}
	return Parse("c.yaml", given)
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"- Form: [Outer]\n- swap: [True]":   "",
		"- Form: [outer]\n- DepthU: [0]":    "c.yaml:2: DepthU cannot be 0; use a number from 1",
		"- ThreadTile: [[2, 6, 1]]":         "c.yaml:1: ThreadTile cannot be",
		"- WorkGroup: [[16, 16, 1]]":        "c.yaml:1: the CPU back end has no parameter WorkGroup",
		"- PackX: ['none; system(\"rm\")']": "c.yaml:1: PackX cannot be",
	} {
		if _, err := parse(text); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// The first seed is all that a problem gets under a tight budget, so there must be one for any shape and machine.
func TestEveryProblemHasASeedInTheDefaultSpace(t *testing.T) {
	s, err := parse(string(configs.CPUSpace))
	if err != nil {
		t.Fatal(err)
	}
	isas, _ := ISAs()
	r := rand.New(rand.NewPCG(1, 1))
	size := func() int64 { return 1 + r.Int64N(1<<r.IntN(22)) }
	for i := range 300 {
		dtype := []gemm.DType{gemm.F32, gemm.F64, gemm.BF16}[i%3]
		g := Guide{
			Machine{ISA: isas[r.IntN(len(isas))], Threads: 1 + r.IntN(1<<r.IntN(8)), L2: 256 << 10 << r.IntN(4)},
			testenv.Job(dtype, []string{"NN", "NT", "TN", "TT"}[i%4], size(), size(), size()).Problem,
		}
		valid, tried := false, ""
		for _, seed := range g.Seeds() {
			_, ok := g.Assess(s.Candidate(s.Nearest(seed)))
			plan, err := g.Fit(s.Candidate(s.Nearest(seed)))
			valid, tried = valid || ok, fmt.Sprintf("%s\n%s: %v", tried, plan, err)
		}
		if !valid {
			t.Errorf("%s on %+v has no valid seed:%s", g.Problem, g.Machine, tried)
		}
	}
}

func TestWhatCannotFitIsDroppedUnrun(t *testing.T) {
	s, _ := parse(string(configs.CPUSpace))
	g := Guide{Machine{ISA: ISA{VectorBits: 256, Registers: 16}, Threads: 2, L2: 512 << 10}, testenv.Job(gemm.F32, "NN", 100000, 100000, 4096).Problem}
	base := search.Candidate{"DepthU": "256", "BlockRows": "192", "BlockCols": "4096"}
	for name, tc := range map[string]struct {
		change search.Candidate
		valid  bool
	}{
		"the usual":               {nil, true},
		"too many registers":      {search.Candidate{"ThreadTile": "[4, 6]"}, false},
		"a block beyond the L2":   {search.Candidate{"BlockRows": "4096"}, false},
		"80 GB of partial sums":   {search.Candidate{"Split": "k"}, false},
		"too large to bake sizes": {search.Candidate{"Form": "baked"}, false},
	} {
		if _, ok := g.Assess(s.Candidate(s.Nearest(with(base, tc.change)))); ok != tc.valid {
			t.Errorf("%s: valid is %t", name, ok)
		}
	}
}

func TestParametersThatASmallProductIgnoresGiveOnePlan(t *testing.T) {
	isas, _ := ISAs()
	g := Guide{Machine{ISA: isas[0], Threads: 2, L2: 1 << 20}, testenv.Job(gemm.F32, "NN", 40, 24, 40).Problem}
	deep := search.Candidate{
		"Form": "outer", "Swap": "false", "VectorBits": "128", "ThreadTile": "[2, 4]", "PackX": "none", "PackY": "none", "Split": "none",
		"DepthU": "1024", "BlockRows": "4096", "BlockCols": "4096", "LoopOrder": "cols", "PrefetchX": "0", "PrefetchY": "0",
	}
	shallow := with(deep, search.Candidate{"DepthU": "4", "BlockRows": "16", "LoopOrder": "rows", "PrefetchX": "2"})
	for name, fit := range map[string]func(search.Candidate) (Plan, error){"the problem": g.Fit, "its region": g.FitRegion} {
		first, errFirst := fit(deep)
		second, errSecond := fit(shallow)
		if errFirst != nil || errSecond != nil || first != second {
			t.Errorf("%s has the plans %s (%v) and %s (%v)", name, first, errFirst, second, errSecond)
		}
	}
}

func TestAProductOfAHundredMicrosecondsHasASeedOnOneThread(t *testing.T) {
	isas, _ := ISAs()
	g := Guide{Machine{ISA: isas[0], Threads: 2, L2: 1 << 20}, testenv.Job(gemm.C64, "CN", 12, 12, 4000).Problem}
	onOneThread := func(c search.Candidate) bool {
		p, err := g.Fit(c)
		return err == nil && p.Threads == 1
	}
	if !slices.ContainsFunc(g.Seeds(), onOneThread) {
		t.Errorf("all of %v have threads", g.Seeds())
	}
}

func TestTheDefaultSpaceListsEveryFamilyAndParameter(t *testing.T) {
	s, err := parse(string(configs.CPUSpace))
	testenv.Must(t, err)
	if len(s[0].Values) != len(families) {
		t.Errorf("it has only the forms %v", s[0].Values)
	}
	for _, axis := range s {
		if !bytes.Contains(configs.CPUSpace, []byte("- "+axis.Name+":")) {
			t.Errorf("it lacks %s", axis.Name)
		}
	}
}

func TestUnservedTypesAndEpiloguesAreRefused(t *testing.T) {
	isa := ISA{VectorBits: 256, Registers: 16}
	plain := testenv.Job(gemm.F32, "NN", 16, 16, 16).Problem
	plan := Default(isa, plain.Kind, 1)
	testenv.Must(t, plan.Check(plain, isa))
	input, result, epilogue, unknown := plain, plain, plain, plain
	input.AType, input.BType = gemm.F8, gemm.F8
	result.CType = gemm.F16
	epilogue.Epilogue = gemm.EpilogueBias
	unknown.AType, unknown.BType = "f4_r", "f4_r"
	for _, p := range []gemm.Problem{input, result, epilogue, unknown} {
		if Refuse(p) == "" || plan.Check(p, isa) == nil || len((Guide{Machine{ISA: isa, Threads: 1, L2: 1 << 20}, p}).Seeds()) > 0 {
			t.Errorf("%s is served", p.ID())
		}
	}
}
