package cuda

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// withRegions gives each job's plan its widest region.
func withRegions(g gpu.GPU, plans map[gemm.Job]kernel.Plan) native.Logic[kernel.Plan] {
	logic := native.Logic[kernel.Plan]{}
	for j, plan := range plans {
		region := &native.Region[kernel.Plan]{Bounds: plan.WidestBounds(j.Problem, g), Plan: plan}
		logic.Add(native.Logic[kernel.Plan]{j.Kind: {j.Problem: {Plan: plan, Region: region}}})
	}
	return logic
}

// fussy is the stand-in's algorithm that refuses 29 columns.
var fussy = kernel.Plan{Family: kernel.Lt, Lt: kernel.Algorithm{ID: 21, Tile: 18, SplitK: 1}}

func TestRegionsInAProgram(t *testing.T) {
	hardware := cudatest.Any(t)
	b := open(t)
	ours := small
	if kernel.Clusters(b.GPU) {
		// At k = 48, three of the six blocks would have no work.
		ours.Kernel.Steps, ours.Kernel.SplitK, ours.Kernel.Overlap = 4, 6, kernel.Early
	}
	padded, oddK := small, job(gemm.F32, "TN", 48, 24, 95)
	padded.Pad = true
	build := func(plans map[gemm.Job]kernel.Plan) string {
		excluded := []gemm.Problem{plain.WithSizes(gemm.Sizes{48, 30, 96})}
		ofRange := native.Logic[kernel.Plan]{plain.Kind: {plain.WithSizes(gemm.Sizes{48, 60, 96}): {Plan: small}}}
		return buildTable(t, b, library.Table{Exact: withRegions(b.GPU, plans), Between: ofRange, Excluded: excluded})
	}
	libraries := map[string]string{
		"ours":   build(map[gemm.Job]kernel.Plan{plain: ours, biased(): ours}),
		"padded": build(map[gemm.Job]kernel.Plan{oddK: padded}),
		"lt":     build(map[gemm.Job]kernel.Plan{plain: splitAlgorithm(t, b, plain), biased(): splitAlgorithm(t, b, biased())}),
	}
	if !hardware {
		libraries["fussy"] = build(map[gemm.Job]kernel.Plan{plain: fussy})
		libraries["backed"] = build(map[gemm.Job]kernel.Plan{plain: fussy, job(gemm.F32, "TN", 64, 40, 128): small})
	}
	for _, tc := range []struct {
		library, scene string
		sizes          gemm.Sizes
		off            string
		hits           int64
	}{
		{"ours", "plain", gemm.Sizes{24, 13, 48}, "", rounds}, {"ours", "graph", gemm.Sizes{96, 47, 192}, "", rounds},
		{"ours", "threads", gemm.Sizes{52, 19, 60}, "", 4 * rounds}, {"ours", "bias", gemm.Sizes{60, 37, 100}, "", rounds},
		{"ours", "rows", gemm.Sizes{48, 37, 96}, "", rounds},
		{"padded", "graph", gemm.Sizes{60, 37, 133}, "", rounds}, {"padded", "bare", gemm.Sizes{48, 13, 49}, "", rounds},
		{"lt", "graph", gemm.Sizes{48, 37, 96}, "", rounds}, {"lt", "threads", gemm.Sizes{64, 19, 128}, "", 4 * rounds},
		{"lt", "bias", gemm.Sizes{48, 37, 96}, "", rounds}, {"lt", "bare", gemm.Sizes{48, 37, 96}, "", rounds},
		{"lt", "cramped", gemm.Sizes{48, 37, 96}, "", 0},
		{"fussy", "plain", gemm.Sizes{48, 28, 96}, "", rounds}, {"fussy", "plain", gemm.Sizes{48, 29, 96}, "", 0},
		{"backed", "plain", gemm.Sizes{48, 29, 96}, "", rounds},
		// A size of a range from older logic.
		{"lt", "plain", gemm.Sizes{48, 60, 96}, "", rounds},
		// Outside, excluded, worse aligned and better aligned.
		{"ours", "plain", gemm.Sizes{48, 49, 96}, "", 0}, {"ours", "plain", gemm.Sizes{48, 30, 96}, "", 0},
		{"ours", "plain", gemm.Sizes{50, 24, 97}, "", 0}, {"padded", "plain", gemm.Sizes{48, 24, 96}, "", 0},
		{"ours", "misaligned", gemm.Sizes{48, 37, 96}, "", 0}, {"ours", "tf32", gemm.Sizes{48, 37, 96}, "", 0},
		{"ours", "nothing", gemm.Sizes{48, 37, 96}, "", 0},
		{"ours", "plain", gemm.Sizes{48, 37, 96}, "tn_48x13x96", 0}, {"ours", "plain", gemm.Sizes{48, 37, 96}, "nn_48x37x96", rounds},
	} {
		sizes := fmt.Sprintf("%dx%dx%d", tc.sizes[0], tc.sizes[1], tc.sizes[2])
		t.Run(strings.Join([]string{tc.library, tc.scene, sizes, tc.off}, " "), func(t *testing.T) {
			if t.Parallel(); libraries[tc.library] == "" {
				t.Skip("this needs the stand-in's algorithm")
			}
			seen, _ := play(t, b, libraries[tc.library], shim.StatsVariable, tc.scene, "SIZES="+sizes, shim.OffVariable+"="+tc.off)
			elsewhere := slices.ContainsFunc(seen.Entries, func(j gemm.Job) bool { return j.Calls > 0 && j.Sizes() != tc.sizes })
			if hits(seen) != tc.hits || elsewhere {
				t.Errorf("want %d hits under the call's own sizes, got %+v", tc.hits, seen)
			}
		})
	}
}

func TestARegionEndsWhereItsPlanCannotBeLaunched(t *testing.T) {
	deep, padded := small, small
	deep.Kernel.Stages, padded.Pad = 8, true
	oddK := job(gemm.F32, "TN", 1024, 2000, 127)
	oddK.Epilogue, oddK.LDA = gemm.EpilogueBias, 128
	for _, tc := range []struct {
		name string
		plan kernel.Plan
		job  gemm.Job
		want string
	}{
		{"half to twice", small, plain, "m 24..96, n 12..48, k 48..192"},
		{"a vector stays one", small, job(gemm.F32, "TN", 48, 1, 96), "m 24..96, n 1, k 48..192"},
		{"a matrix never becomes a vector", small, job(gemm.F32, "TN", 48, 2, 96), "m 24..96, n 2..4, k 48..192"},
		{"five stages of 1,152 bytes fit, each with 8 of k", deep, job(gemm.F32, "TN", 48, 24, 32), "m 24..96, n 12..48, k 16..40"},
		{"the copy of B fills 1 MiB", padded, oddK, "m 512..2048, n 1000..2047, k 64..128"},
	} {
		g := gpu.GPU{BlockShared: 6000}
		region := gemm.Region{Centre: tc.job.Problem, Bounds: tc.plan.WidestBounds(tc.job.Problem, g)}
		if err := tc.plan.CheckRegion(region, g); err != nil || region.String() != tc.want {
			t.Errorf("%s: got %s, %v", tc.name, region.Bounds, err)
		}
		wider, loose := region, region
		wider.High[2]++
		loose.SameAlignment = false
		if tc.plan.CheckRegion(wider, g) == nil || tc.plan.CheckRegion(loose, g) == nil {
			t.Errorf("%s: edited logic is admitted", tc.name)
		}
	}
}

func TestAProbeOfAnotherAlignmentIsRefused(t *testing.T) {
	cudatest.Any(t)
	b := open(t)
	bench, err := device{gpu: b.GPU, session: session(t, b)}.OpenInRegion(t.Context(), job(gemm.F32, "TN", 48, 24, 97), plain)
	must(t, err)
	_, err = bench.Prepare(t.Context(), search.Candidate{"Family": string(kernel.Lt)})
	if failure, failed := errors.AsType[*search.Failure](err); !failed || failure.Kind != search.Refused {
		t.Errorf("got %v", err)
	}
}

func TestNoSizeThatCuBLASLtRefusesCountsAsServed(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", cudatest.StandIn(t))
	b := open(t)
	paths, err := withRegions(b.GPU, map[gemm.Job]kernel.Plan{plain: fussy}).Write(b.Work.Exact(), b.Target())
	must(t, err)
	tuning := backend.Tuning{Logic: []string{b.Work.Rel(paths[0])}}
	for _, n := range []int64{28, 29} {
		j := job(gemm.F32, "TN", 48, n, 96)
		regions := []backend.Region{{Region: gemm.Region{Centre: plain.Problem}, Sample: &j}}
		tuning.Outcomes = append(tuning.Outcomes, backend.Outcome{Job: j, Status: gemm.Tuned, Centre: &plain.Problem, Regions: regions})
	}
	must(t, b.dropRefused(t.Context(), session(t, b), tuning))
	if tuning.Outcomes[0].Status != gemm.Tuned || tuning.Outcomes[1].Status != gemm.Skipped {
		t.Errorf("want 28 columns tuned and 29 skipped, got %+v", tuning.Outcomes)
	}
	if samples := tuning.Samples(); len(samples) != 1 || samples[0].N != 28 {
		t.Errorf("the samples are %+v", samples)
	}
}
