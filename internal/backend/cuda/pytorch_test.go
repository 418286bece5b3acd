package cuda

import (
	_ "embed"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/gemm"
)

//go:embed testdata/pytorch.py
var pytorchScript string

// pytorchResult is a line that the script prints.
type pytorchResult struct {
	name  string
	error float64
	nans  int
}

func runPyTorch(t *testing.T, preload, variable string) (seen tally.Tally, results []pytorchResult) {
	seen, output := preloaded(t, preload, variable, exec.CommandContext(t.Context(), "python3", "-W", "ignore", "-c", pytorchScript))
	t.Log(output)
	for line := range strings.Lines(output) {
		var r pytorchResult
		_, err := fmt.Sscan(line, &r.name, &r.error, &r.nans)
		must(t, err)
		results = append(results, r)
	}
	return seen, results
}

func TestLibraryServesPyTorch(t *testing.T) {
	cudatest.NeedGPU(t)
	b := open(t)
	if !hasWGMMA(b) || exec.CommandContext(t.Context(), "python3", "-c", "import importlib.util as u; assert u.find_spec('torch')").Run() != nil {
		t.Skip("this needs a Hopper GPU and PyTorch")
	}
	recorder, err := shim.BuildRecorder(t.Context(), b.compiler, library.RecorderHooks())
	must(t, err)
	recorded, plain := runPyTorch(t, recorder, shim.RecordVariable)
	jobs := recorded.Calls["cuda"].Jobs
	if len(jobs) != len(plain) {
		t.Errorf("%d of %d calls were recorded: %+v", len(jobs), len(plain), recorded)
	}
	hopper := kernel.Plan{Family: kernel.WGMMA, Warpgroups: kernel.Warpgroups{
		Consumers: 1, RowBlocks: 1, Columns: 32, Stages: 2, ClusterRows: 1, ClusterColumns: 1, SplitK: 2, Resident: 1, Band: 1, Overlap: kernel.Early,
	}}
	s := session(t, b)
	for name, planFor := range map[string]func(gemm.Job) kernel.Plan{
		"ours": func(j gemm.Job) kernel.Plan {
			if kernel.Offers(kernel.WGMMA, j.Problem, b.GPU) {
				return hopper
			}
			return small
		},
		"lt": func(j gemm.Job) kernel.Plan {
			s.Use(j)
			heuristics, _, err := s.Survey(t.Context(), 0)
			must(t, err)
			return kernel.Plan{Family: kernel.Lt, Lt: heuristics[0]}
		},
	} {
		winners := native.Logic[kernel.Plan]{}
		for _, j := range jobs {
			winners.Add(native.Logic[kernel.Plan]{j.Kind: {j.Problem: {Plan: planFor(j)}}})
		}
		seen, tuned := runPyTorch(t, buildTable(t, b, library.Table{Exact: winners}), shim.StatsVariable)
		if hits(seen) != int64(len(jobs)) {
			t.Errorf("%s: want %d hits, got %+v", name, len(jobs), seen)
		}
		for i, want := range plain {
			if got := tuned[i]; !(got.error <= 4*want.error) || got.nans != want.nans {
				t.Errorf("%s: got %+v, and %+v from cuBLAS", name, got, want)
			}
		}
	}
}
