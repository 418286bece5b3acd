package cuda

import (
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

func pointerBatch(j gemm.Job, members int64) gemm.Job {
	j.Pointers, j.Batch = true, members
	j.Problem = j.Normal()
	return j
}

func ltTile(tile int) kernel.Plan {
	return kernel.Plan{Family: kernel.Lt, Lt: kernel.Algorithm{ID: 21, Tile: tile, SplitK: 1}}
}

func TestAPlanForPointersMustTakeAnyAlignment(t *testing.T) {
	hardware := cudatest.Any(t)
	s, j := session(t, open(t)), pointerBatch(plain, 3)
	if err := checkEdited(t, s, j, "batch.cuh", "member % BYTES", "member % 1"); !failedAs(err, search.Crashed) {
		t.Errorf("a kernel that trusts the addresses gave %v", err)
	}
	must(t, s.Reference().Check(t.Context()))
	if hardware {
		return
	}
	must(t, s.Plan(ltTile(15)).Check(t.Context()))
	if err := s.Plan(ltTile(18)).Check(t.Context()); !failedAs(err, search.Crashed) {
		t.Errorf("an algorithm that needs more alignment than it says gave %v", err)
	}
}

func TestLibraryServesBatchesOfPointers(t *testing.T) {
	plans := []kernel.Plan{small}
	if !cudatest.Any(t) {
		plans = append(plans, ltTile(15))
	}
	b, j := open(t), pointerBatch(plain, 2)
	for _, plan := range plans {
		built := buildTable(t, b, library.Table{Exact: native.Logic[kernel.Plan]{j.Kind: {j.Problem: {Plan: plan}}}})
		for scene, want := range map[string]int64{"pointers": rounds, "misaligned_pointers": rounds, "plain": 0} {
			if seen, _ := play(t, b, built, shim.StatsVariable, scene); hits(seen) != want {
				t.Errorf("%s with %s: want %d hits, got %+v", scene, plan, want, seen)
			}
		}
	}
}
