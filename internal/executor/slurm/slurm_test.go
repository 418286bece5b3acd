package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gemmtune/internal/executor"
	"gemmtune/internal/testenv"
)

func TestClusters(t *testing.T) {
	t.Setenv("SLURM_CLUSTERS", "")
	t.Setenv("SBATCH_CLUSTERS", "site")
	for extra, want := range map[string]string{
		"--cluster-constraint=gpu --comment='-M x'": "site",
		"--clusters=a,b":            "a,b",
		"--mem=1G --clusters all":   "all",
		"-Ma":                       "a",
		"--cluster=a -M b --mem=1G": "b",
	} {
		if got := Clusters(executor.SlurmOptions{Extra: extra}); got != want {
			t.Errorf("%s: got %q, want %q", extra, got, want)
		}
	}
}

func TestAJobOnAnotherClusterIsFollowedAndCancelled(t *testing.T) {
	dir := t.TempDir()
	for name, script := range map[string]string{
		"sbatch":  `echo "7;far"`,
		"squeue":  `case "$*" in *--clusters=far*) echo "CLUSTER: far"; echo "N/A|RUNNING|n1";; esac`,
		"scancel": `case "$*" in *--clusters=far*) ;; *) exit 1;; esac`,
	} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
	}
	t.Setenv("PATH", dir)
	job := Job{Name: "tuning", Clusters: "far"}
	if id, err := job.Submit(t.Context()); id != "7" || err != nil {
		t.Errorf("submitted as %q, %v", id, err)
	}
	if tasks, err := job.Tasks(t.Context()); err != nil || !slices.Equal(tasks, []Task{{0, "RUNNING", "n1"}}) {
		t.Errorf("got %v, %v", tasks, err)
	}
	testenv.Must(t, job.Cancel(t.Context()))
}
