package cuda

import (
	"io"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Backend {
	t.Helper()
	b, err := Open(t.Context(), backend.Options{Work: layout.Work(filepath.Join(t.TempDir(), "work")), Log: progress.New(io.Discard), Cache: testenv.Cache()})
	must(t, err)
	return b
}

func session(t *testing.T, b *Backend) *worker.Session {
	t.Helper()
	s, err := b.Session(t.Context())
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// job is testenv.Job with 16-bit types summed in f32.
func job(dtype gemm.DType, ops string, m, n, k int64) gemm.Job {
	j := testenv.Job(dtype, ops, m, n, k)
	if dtype.Size() == 2 {
		j.ComputeType = gemm.F32
	}
	return j
}

// small is a plan that serves any floating problem on any GPU.
var small = kernel.Plan{Family: kernel.FMA, Kernel: kernel.Tiling{
	TileM: 2, TileN: 2, GroupM: 8, GroupN: 4, GroupK: 1, Steps: 2, Stages: 2, SplitK: 1, Overlap: kernel.NoOverlap,
}}
