package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

var (
	faultRounds = flag.Int("faults", 5, "the least number of faults that TestRandomFaults injects")
	faultSeed   = flag.Uint64("fault-seed", 1, "the seed of TestRandomFaults")
)

// faultyFolder is a work folder with two problems, whose searches end after two candidates.
type faultyFolder struct {
	*testing.T
	random  *rand.Rand
	work    layout.Work
	args    []string
	program string
	// filler is where a file fills the folder's disk, or "" without the right to mount one.
	filler string
	// stageTimes are those of the last runs without a fault.
	stageTimes map[string]time.Duration
	// finished has the content of each finished problem's file.
	finished map[string]string
	// history tells the faults since the last complete run, and counts all of them by stage and kind.
	history []string
	counts  map[string]int
	rounds  int
}

func newFaultyFolder(t *testing.T) *faultyFolder {
	f := &faultyFolder{T: t, random: rand.New(rand.NewPCG(*faultSeed, 0)), stageTimes: map[string]time.Duration{}, counts: map[string]int{}}
	disk, err := smallDisk(t, "24m")
	if err == nil {
		f.filler = filepath.Join(disk, "filler")
	}
	dir := t.TempDir()
	log, blas, source := filepath.Join(dir, "app.csv"), filepath.Join(dir, "libplain.so"), filepath.Join("testdata", "plain_blas.c")
	f.work, f.program = layout.Work(filepath.Join(disk, "work")), filepath.Join(dir, "program")
	testenv.Must(t, os.WriteFile(log, []byte("m,n,k\n24,8,8\n16,8,8\n"), 0o666))
	testenv.Must(t, exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", source, "-o", blas).Run())
	testenv.Must(t, exec.CommandContext(t.Context(), "cc", "-DPROGRAM", source, blas, "-o", f.program).Run())
	f.args = []string{"run", f.work.Path(), log, "--backend=cpu", "--no-ranges", "--threads=1", "--problem-budget=50ms", "--reference=none", "--verbose"}
	// The long run has the cache on its own disk, within reach of the faults. Filling one takes too long for the short run.
	if *faultRounds < 100 {
		f.args = append(f.args, "--cache", testenv.Cache())
	}
	f.resume("provision")
	testenv.Must(t, testenv.NarrowSpaces(f.work.Path()))
	for _, stage := range stageNames()[1:] {
		f.resume(stage)
	}
	return f
}

func (f *faultyFolder) fail(output, format string, args ...any) {
	f.Helper()
	f.Fatalf("%s\nafter:\n  %s\noutput:\n%s", fmt.Sprintf(format, args...), strings.Join(f.history, "\n  "), output)
}

// mark is in the environment of every process that a run starts.
func (f *faultyFolder) mark() string { return "GEMMTUNE_TEST_MARK=" + f.work.Path() }

// run runs up to a stage, and calls act at a random moment of it.
func (f *faultyFolder) run(stage string, act func(*os.Process)) watchedRun {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "gemmtune", append(slices.Clip(f.args), "--until", stage)...)
	cmd.Env = append(cmd.Environ(), f.mark())
	delay := time.Duration(f.random.Float64() * float64(f.stageTimes[stage]))
	r := runAndAct(f.T, cmd, stage, delay, func() { act(cmd.Process) })
	if strings.Contains(r.output, "goroutine ") {
		f.fail(r.output, "it panicked")
	}
	return r
}

// resume wants the same command to succeed, once the fault is gone.
func (f *faultyFolder) resume(stage string) {
	f.Helper()
	r := f.run(stage, func(*os.Process) {})
	if r.status != 0 {
		f.fail(r.output, "the run up to %s ended with status %d", stage, r.status)
	}
	if r.stageTime > 0 {
		f.stageTimes[stage] = r.stageTime
	}
	f.checkResults(r.output)
}

// reopen gives a stage work to do.
func (f *faultyFolder) reopen(stage string) {
	remove := func(pattern string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			testenv.Must(f, os.Remove(path))
			delete(f.finished, path)
		}
	}
	remove(filepath.Join(f.work.State(), stage+".json"))
	if stage == "tune" {
		remove(filepath.Join(f.work.Results(), []string{"*_16x*", "*_24x*"}[f.random.IntN(2)]))
	}
	// The compiler must be at work sometimes too.
	if objects, _ := filepath.Glob(filepath.Join(f.work.Cache(), "*.*o")); len(objects) > 0 && f.random.IntN(3) == 0 {
		remove(objects[f.random.IntN(len(objects))])
	}
}

// inject runs a stage into one fault.
func (f *faultyFolder) inject(stage string) {
	kinds := []string{"kill", "damage"}
	if stage != "provision" && stage != "analyze" {
		kinds = append(kinds, "killed child")
	}
	if f.filler != "" {
		kinds = append(kinds, "full disk")
	}
	kind := kinds[f.random.IntN(len(kinds))]
	f.history = append(f.history, kind+" in "+stage)
	var r watchedRun
	allowed := []int{0, -1}
	switch kind {
	case "kill", "damage":
		r = f.run(stage, func(p *os.Process) { _ = p.Kill() })
	case "killed child":
		r, allowed = f.run(stage, func(p *os.Process) { killChildren(p.Pid) }), []int{0, fault.ExitFailed}
	case "full disk":
		r, allowed = f.runIntoFullDisk(stage), []int{0, fault.ExitFailed}
	}
	if !slices.Contains(allowed, r.status) {
		f.fail(r.output, "status %d", r.status)
	}
	f.checkResults(r.output)
	if kind == "damage" {
		f.damageOneFile()
	}
	f.checkProgram()
	// A fault that came too late, or met no child, does not count.
	if r.status != 0 || kind == "damage" || strings.Contains(r.output, "killed") {
		f.counts[stage+", "+kind]++
		f.rounds++
	}
	if r.status == 0 {
		f.reopen(stage)
	}
}

// runIntoFullDisk fills the disk during the stage, or leaves a few pages from the start, which reaches short stages too.
func (f *faultyFolder) runIntoFullDisk(stage string) watchedRun {
	defer os.Remove(f.filler)
	act := func(*os.Process) { fillDisk(f.filler, 0) }
	if f.random.IntN(2) == 0 {
		fillDisk(f.filler, f.random.IntN(1<<f.random.IntN(5)+1))
		act = func(*os.Process) {}
	}
	r := f.run(stage, act)
	if r.status != 0 && !strings.Contains(strings.ToLower(r.output), "no space left on device") {
		f.fail(r.output, "it does not name the cause")
	}
	return r
}

// damageOneFile then does what the user is told to, for the two files that gemmtune cannot write again by itself.
func (f *faultyFolder) damageOneFile() {
	path := pickFile(f.T, f.random, f.work.Path())
	sound, err := os.ReadFile(path)
	testenv.Must(f, err)
	f.history = append(f.history, f.work.Rel(path)+" "+damage(f.T, f.random, path))
	delete(f.finished, path)
	isConfig := filepath.Dir(path) == f.work.Configs() && filepath.Ext(path) == ".yaml"
	if !isConfig && filepath.Base(path) != "folder.json" {
		return
	}
	r := f.run("provision", func(*os.Process) {})
	if r.status != 0 && !strings.Contains(r.output, filepath.Base(path)) {
		f.fail(r.output, "it does not name the damaged file")
	}
	if isConfig {
		testenv.Must(f, os.WriteFile(path, sound, 0o666))
	} else if r.status != 0 {
		testenv.Must(f, os.Remove(path))
	}
}

// checkResults wants no finished problem lost or tuned again, and no candidate blamed.
func (f *faultyFolder) checkResults(output string) {
	f.Helper()
	now := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(f.work.Results(), "sgemm*.json"))
	for _, path := range paths {
		r, _ := fileio.ReadJSON[tuner.Result](path)
		text, _ := os.ReadFile(path)
		if slices.ContainsFunc(r.Trials, func(t search.Trial) bool { return t.Failure != nil }) {
			f.fail(output, "a candidate is blamed in %s", text)
		}
		// A damaged file may look finished, and be tuned again all the same.
		if r.Finished > 0 && (f.finished[path] != "" || strings.Contains(output, fmt.Sprint(r.Of, ": "))) {
			now[path] = string(text)
		}
	}
	for path, text := range f.finished {
		if now[path] != text {
			f.fail(output, "%s was lost or tuned again", path)
		}
	}
	f.finished = now
}

// checkProgram wants exec to refuse the library with a message, or else the program's results to be right.
func (f *faultyFolder) checkProgram() (served bool) {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "gemmtune", "exec", f.work.Path(), "--", f.program)
	output, err := cmd.CombinedOutput()
	status := cmd.ProcessState.ExitCode()
	refused := status >= fault.ExitFailed && status <= fault.ExitGate && strings.Contains(string(output), "gemmtune: ")
	if err != nil && !refused {
		f.fail(string(output), "the program ended with %v", err)
	}
	return err == nil && len(output) == 0
}

// checkComplete wants what a run without faults gives.
func (f *faultyFolder) checkComplete() {
	f.Helper()
	r, err := report.ReadSummary(filepath.Join(f.work.Analysis(), report.SummaryFile))
	testenv.Must(f, err)
	if len(r.Rows) != 2 || slices.ContainsFunc(r.Rows, func(row report.Row) bool { return !row.Verified }) {
		f.fail("", "the report is not complete: %+v", r.Rows)
	}
	status, _ := exec.CommandContext(f.Context(), "gemmtune", "status", f.work.Path()).CombinedOutput()
	if strings.Count(string(status), " done\n") != len(stageNames()) {
		f.fail(string(status), "not every stage is done")
	}
	if !f.checkProgram() {
		f.fail("", "the library is not served")
	}
	f.history = nil
}

// TestRandomFaults goes through the stages again and again. Each meets several faults in a row, so some of them hit the
// recovery from another. The seed fixes the choices, but not the moments that they hit.
func TestRandomFaults(t *testing.T) {
	t.Parallel()
	f := newFaultyFolder(t)
	inARow := min(8, 2+*faultRounds/100)
	for f.rounds < *faultRounds {
		for _, stage := range stageNames() {
			f.reopen(stage)
			for range inARow {
				f.inject(stage)
			}
			f.resume(stage)
		}
		f.checkComplete()
		t.Logf("%d faults", f.rounds)
	}
	wantNoProcess(t, f.mark())
	for _, kind := range slices.Sorted(maps.Keys(f.counts)) {
		t.Logf("%4d %s", f.counts[kind], kind)
	}
}
