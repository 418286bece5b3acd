package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/testenv"
)

// until starts a run, and returns once it has written a line with the text.
func until(t *testing.T, args []string, text string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "gemmtune", args...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var seen []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); seen = append(seen, lines.Text()) {
		if strings.Contains(lines.Text(), text) {
			return cmd
		}
	}
	t.Fatalf("the run never said %q:\n%s", text, strings.Join(seen, "\n"))
	return nil
}

func TestAStoppedRunGoesOn(t *testing.T) {
	dir := t.TempDir()
	log := filepath.Join(dir, "app.log")
	var lines string
	for _, m := range []string{"24", "16", "12", "8"} {
		lines += "./rocblas-bench -f gemm -r f32_r -m " + m + " -n 8 -k 8\n"
	}
	if err := os.WriteFile(log, []byte(lines), 0o666); err != nil {
		t.Fatal(err)
	}
	work := filepath.Join(dir, "work")
	if err := errors.Join(exec.CommandContext(t.Context(), "gemmtune", work, log, "--backend=cpu", "--until=provision").Run(), testenv.NarrowSpaces(work)); err != nil {
		t.Fatal(err)
	}
	args := []string{work, log, "--cache", testenv.Cache(), "--redo=tune", "--problem-budget=1s"}

	first := until(t, args, "tune: 1/4 sgemm_nn 24x8x8")
	// Held still, so that it cannot finish while the second run starts.
	_ = first.Process.Signal(syscall.SIGSTOP)
	out, err := exec.CommandContext(t.Context(), "gemmtune", args...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "locked by another gemmtune run") {
		t.Errorf("a second run in the folder: %v\n%s", err, out)
	}
	_ = first.Process.Kill()
	_ = first.Wait()

	second := until(t, args, "tune: 1/3 sgemm_nn 16x8x8")
	_ = second.Process.Signal(os.Interrupt)
	if _ = second.Wait(); second.ProcessState.ExitCode() != fault.ExitInterrupted {
		t.Errorf("after Ctrl-C: %s", second.ProcessState)
	}

	out, err = exec.CommandContext(t.Context(), "gemmtune", args...).CombinedOutput()
	if text := string(out); err != nil || !strings.Contains(text, "tune: 1/2 sgemm_nn 12x8x8") || !strings.Contains(text, "4 problems: ") || !strings.Contains(text, " 0 skipped") {
		t.Errorf("the last run: %v\n%s", err, out)
	}
}
