package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/tuner"
)

// night is a work folder with three problems, whose searches end after two candidates.
type night struct {
	*testing.T
	work string
	args []string
	env  []string
}

func newNight(t *testing.T, work string) night {
	t.Helper()
	log := filepath.Join(t.TempDir(), "app.log")
	n := night{T: t, work: work, args: []string{work, log, "--backend=cpu", "--no-ranges", "--cache", testenv.Cache()}}
	const line = "./rocblas-bench -f gemm -r f32_r -m %d -n 8 -k 8\n"
	n.must(os.WriteFile(log, fmt.Appendf(nil, line+line+line, 24, 16, 12), 0o666))
	n.run(0, "--until=provision")
	n.must(testenv.NarrowSpaces(work))
	return n
}

func (n night) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

// upTo are the flags of a run that ends with a stage. Once the tuning is done, a small budget makes validate brief.
func upTo(stage string) []string {
	if stage == "provision" || stage == "tune" {
		return []string{"--until", stage}
	}
	return []string{"--until", stage, "--budget=1s"}
}

func (n night) run(status int, flags ...string) string {
	n.Helper()
	cmd := exec.CommandContext(n.Context(), "gemmtune", append(flags, n.args...)...)
	cmd.Env = append(cmd.Environ(), n.env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || bytes.Contains(out, []byte("goroutine ")) {
		n.Fatalf("%v, want status %d:\n%s", err, status, out)
	}
	return string(out)
}

// finish runs to the end, and wants every problem verified and every stage done.
func (n night) finish() string {
	n.Helper()
	out := n.run(0, upTo("tune")...) + n.run(0, upTo("analyze")...)
	r, err := report.ReadSummary(filepath.Join(n.work, "analysis", report.SummaryFile))
	if n.must(err); len(r.Rows) != 3 || !r.Rows[0].Verified || !r.Rows[1].Verified || !r.Rows[2].Verified {
		n.Fatalf("the result is not complete: %+v\n%s", r.Rows, out)
	}
	if again := n.run(0, "--dry-run"); strings.Count(again, " done\n") != 5 {
		n.Fatalf("not every stage is done:\n%s", again)
	}
	return out
}

// finished gives the content of each finished problem's file.
func (n night) finished() map[string]string {
	all := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(n.work, "make", "results", "sgemm*.json"))
	for _, path := range paths {
		r, err := fileio.ReadJSON[tuner.Result](path)
		if n.must(err); r.Finished > 0 {
			text, _ := os.ReadFile(path)
			all[path] = string(text)
		}
	}
	return all
}

func TestDamagedFilesAndAVanishedCompiler(t *testing.T) {
	t.Parallel()
	n := newNight(t, filepath.Join(t.TempDir(), "work"))
	n.finish()
	cut := func(prefix string) {
		n.must(filepath.WalkDir(n.work, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || !strings.HasPrefix(path, filepath.Join(n.work, prefix)) {
				return err
			}
			info, err := d.Info()
			n.must(err)
			return os.Truncate(path, info.Size()/2)
		}))
	}
	results := n.finished()
	for _, outputs := range []string{"sizes", "scripts", "make/build-", "make/tuning", "library", "benchmarks", "analysis", ".gemmtune/merge"} {
		cut(outputs)
	}
	if n.finish(); !maps.Equal(results, n.finished()) {
		t.Error("damaged outputs cost a tuning result")
	}

	cut(".gemmtune/folder")
	wantPhrases(t, n.run(1), "folder.json is damaged", "delete that file")
	n.must(os.Remove(filepath.Join(n.work, ".gemmtune", "folder.json")))

	cut("make/results/sgemm_nn_16")
	cut("make/tuning")
	wantPhrases(t, n.finish(), "is damaged", "tune: 1 of 3 problems")

	n.env = []string{"CC=" + filepath.Join(n.work, "gone")}
	wantPhrases(t, n.run(1, "--redo"), "compiler")
	n.env = nil
	wantPhrases(t, n.finish(), "tune: up to date")
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func TestAFullOrReadOnlyDisk(t *testing.T) {
	t.Parallel()
	disk, err := smallDisk(t, "4m")
	if err != nil {
		t.Skip("it needs the right to mount a small disk:", err)
	}
	n, filler := newNight(t, filepath.Join(disk, "work")), filepath.Join(disk, "filler")
	for _, stage := range []string{"tune", "merge", "validate", "analyze"} {
		// One page is left, so that the run gets as far as the stage's own files.
		fillDisk(filler, 1)
		wantPhrases(t, strings.ToLower(n.run(1, upTo(stage)...)), "gemmtune: "+stage+": ", "no space left on device")
		n.must(os.Remove(filler))
		n.run(0, upTo(stage)...)
	}
	n.must(syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	wantPhrases(t, n.run(1, "--redo"), "cannot write", "read-only file system")
	n.must(syscall.Mount("", disk, "", syscall.MS_REMOUNT, ""))
	wantPhrases(t, n.finish(), "analyze: up to date")
}
