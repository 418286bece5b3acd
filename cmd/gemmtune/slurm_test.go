package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
)

// The nodes share the machine's GPU, or have the stand-in. The submitter sees none.
func TestSlurmTunesOnCUDA(t *testing.T) {
	const onSlurm = "--executor=slurm"
	cluster := testenv.StartSlurm(t)
	hardware := cudatest.Any(t)
	dir := t.TempDir()
	n := night{T: t, work: filepath.Join(dir, "work"), env: []string{"SLURM_CONF=" + cluster.Conf, "CUDA_VISIBLE_DEVICES="}}
	n.args = []string{n.work, filepath.Join(dir, "app.log"), "--backend=cuda", "--slurm-tasks=2", "--slurm-gres=gpu:1",
		"--budget=20s", "--cache", testenv.Cache()}
	n.must(os.WriteFile(n.args[1], []byte("./rocblas-bench -f gemm -r s -m 9 -n 8 -k 33\n./rocblas-bench -f gemm -r s -m 16 -n 8 -k 40\n"), 0o666))
	wantPhrases(t, n.run(1, "--dry-run"), "no GPU")
	n.run(0, onSlurm, "--until=provision")
	if !hardware { // Its NVRTC is slow.
		path := filepath.Join(n.work, "configs", "cuda_sgemm_nn.yaml")
		text, err := os.ReadFile(path)
		n.must(err)
		n.must(os.WriteFile(path, bytes.Replace(text, []byte("Family: [lt, mma, fma]"), []byte("Family: [lt]"), 1), 0o666))
	}
	t.Log(n.run(0, onSlurm))
	r, err := report.ReadSummary(filepath.Join(n.work, "analysis", report.SummaryFile))
	if n.must(err); len(r.Rows) != 2 || r.Backend != "cuda" {
		t.Fatalf("got %+v", r)
	}
	for _, row := range r.Rows {
		if !row.Verified || !hardware && row.Status != gemm.Tuned {
			t.Errorf("%s is %s: %s", row.Problem, row.Status, row.Reason)
		}
	}
	if logs, _ := filepath.Glob(filepath.Join(n.work, "logs", "slurm", "*", "tune-*.log")); len(logs) != 2 {
		t.Errorf("the array's logs are %q, want one for each problem", logs)
	}
}
