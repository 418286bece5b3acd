package library

import (
	"cmp"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

//go:embed testdata/lookup.c
var lookupSource []byte

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomRegions are in the order of the table that comes with them.
func randomRegions(r *rand.Rand, count int) (regions []gemm.Region, plans Table) {
	plans.Exact = native.Logic[kernel.Plan]{}
	for range count {
		size := func() int64 { return (2 + r.Int64N(60)) * pick[int64](r, 1, 8, 8, 64) }
		p := testenv.Job(pick(r, gemm.F32, gemm.F16), pick(r, "TN", "NT"), size(), size(), size()).Problem
		p.Batch, p.Epilogue = pick[int64](r, 1, 1, 3), pick(r, "", "", gemm.EpilogueBias)
		p = p.Packed()
		w := native.Winner[kernel.Plan]{Plan: kernel.Plan{Family: kernel.Lt}}
		w.Region = &native.Region[kernel.Plan]{Bounds: gemm.DefaultBounds(p), Plan: w.Plan}
		w.Region.SameAlignment, w.Region.NoAlignedLD = true, r.IntN(3) == 0
		plans.Exact.Add(native.Logic[kernel.Plan]{p.Kind: {p: w}})
	}
	for _, kind := range plans.Exact.Kinds() {
		for _, p := range plans.Exact.Problems(kind) {
			regions = append(regions, gemm.Region{Centre: p, Bounds: plans.Exact[kind][p].Region.Bounds})
		}
	}
	return regions, plans
}

// randomCall lies in a region or near it, and may differ from its centre in any one respect.
func randomCall(r *rand.Rand, region gemm.Region) gemm.Problem {
	var sizes gemm.Sizes
	for d := range sizes {
		sizes[d] = pick(r, region.Low[d], region.High[d], 1+r.Int64N(region.High[d]+8), region.Centre.Sizes()[d])
	}
	p := region.At(sizes)
	switch r.IntN(12) {
	case 0:
		*pick(r, &p.LDA, &p.LDB, &p.LDC, &p.LDD) += pick[int64](r, 1, 2, 4, 8)
	case 1:
		*pick(r, &p.LDA, &p.LDB, &p.LDC) = 1 << 14
	case 2:
		*pick(r, &p.StrideA, &p.StrideB) = pick[int64](r, 0, 1<<30, 1<<30+2)
	case 3:
		p.Batch++
	case 4:
		p.BetaClass = gemm.BetaOther
	case 5:
		p.MathMode = gemm.MathXF32
	case 6:
		p = region.Centre.WithSizes(sizes)
	}
	return p.Normal()
}

// lookUp gives a line for each call, and the nanoseconds of one lookup.
func lookUp(tb testing.TB, plans Table, calls []gemm.Problem, env ...string) ([]string, float64) {
	listed, _, err := Builder{}.list(plans)
	testenv.Must(tb, err)
	listed.Images = [][]byte{nil}
	tree, err := join(listed).render()
	testenv.Must(tb, err)
	tree = tree.With(cc.NewTree(map[string][]byte{"lookup.c": lookupSource}))
	program, err := testenv.Compiler(tb).Program(tb.Context(), "lookup", launch.Units(tree, "lookup.c", "region_index.c", "table.c"))
	testenv.Must(tb, err)
	var input strings.Builder
	for _, p := range calls {
		for _, field := range shim.JobOf("cuda", p).Fields() {
			fmt.Fprintln(&input, field.Value)
		}
		fmt.Fprintln(&input, float64(betaOf[p.BetaClass]))
	}
	cmd := exec.CommandContext(tb.Context(), program)
	cmd.Stdin, cmd.Env = strings.NewReader(input.String()), env
	output, err := cmd.Output()
	testenv.Must(tb, err)
	lines := strings.Split(string(output), "\n")
	nanoseconds, err := strconv.ParseFloat(lines[len(calls)], 64)
	testenv.Must(tb, err)
	return lines[:len(calls)], nanoseconds
}

func TestTheLibraryFindsTheRegionsThatHoldACall(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	regions, plans := randomRegions(r, 1000)
	var calls []gemm.Problem
	for range 4000 {
		calls = append(calls, randomCall(r, pick(r, regions...)))
	}
	off := regions[7].At(regions[7].High)
	calls = append(calls, regions[7].Centre)
	lines, _ := lookUp(t, plans, calls, shim.OffVariable+"=junk,"+shim.OffName(off))
	held := 0
	for i, p := range calls {
		var holders []int
		for j, region := range regions {
			isOff := region.Contains(off.Sizes()) && region.Centre.TransA == off.TransA
			if !isOff && region.Holds(p) {
				holders = append(holders, j)
			}
		}
		middle := gemm.CellMiddle([3]int{gemm.Octave(p.M), gemm.Octave(p.N), gemm.Octave(p.K)})
		slices.SortStableFunc(holders, func(a, b int) int {
			return cmp.Compare(regions[a].Centre.Sizes().Distance(middle), regions[b].Centre.Sizes().Distance(middle))
		})
		if got := "[" + strings.TrimSpace(lines[i]) + "]"; got != fmt.Sprint(holders) {
			t.Errorf("%s: the library finds %s, and Holds %v", p.ID(), got, holders)
		}
		held += min(1, len(holders))
	}
	if held < len(calls)/4 || held > len(calls)*3/4 {
		t.Errorf("%d of %d calls are held, so one answer is hardly tested", held, len(calls))
	}

	shortLD, empty := regions[0].Centre, regions[0].Centre
	shortLD.LDC, empty.N = shortLD.LDC-8, 0
	if lines, _ := lookUp(t, plans, []gemm.Problem{shortLD, empty}); lines[0]+lines[1] != "" {
		t.Errorf("calls that are illegal or empty have the regions %q", lines)
	}
}

// BenchmarkRegionLookup has 1,000 regions. About half of the calls are hits. A program has some hundred different ones at
// most; thousands defeat the caches and the branch predictor.
func BenchmarkRegionLookup(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	regions, plans := randomRegions(r, 1000)
	for _, count := range []int{200, 4000} {
		var calls []gemm.Problem
		for range count {
			calls = append(calls, randomCall(r, pick(r, regions...)))
		}
		_, nanoseconds := lookUp(b, plans, calls)
		b.ReportMetric(nanoseconds, fmt.Sprintf("ns-among-%d-calls", count))
	}
	b.ReportMetric(0, "ns/op")
}
