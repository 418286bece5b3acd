package rocm_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"gemmtune/internal/backend/rocm/testdata/world"
)

func TestAFailedChunkStopsNoOtherAndIsRetried(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2001, 2002, 2003, 2004, 2005, 2006)
	m.Faults = map[int]world.Fault{2005: world.Traceback, 2003: world.ClientDies}
	m.run(1, "--chunk-size", "2").has(`2 of the chunks failed`, `\| KeyError: 'the stand-in was told to fail'`, `\| Memory access fault`,
		`the whole log is \S+/make/build-arcturus_sgemm_nn/chunks/\w+\.log`)
	m.wantSearched("[2006 2005] [2004 2003] [2002 2001]")
	m.want(2006, "skipped", "its chunk failed")
	m.want(2004, "tuned", "")
	m.want(2001, "tuned", "")

	m.Faults = nil
	m.run(0)
	m.wantSearched("[2006 2005 2003]")
	m.want(2003, "tuned", "")
}

func TestTensileThatFindsNothingHasFailed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2001, 2002)
	m.Faults = map[int]world.Fault{2001: world.NoKernel, 2002: world.NoKernel}
	m.run(1).has(`without a result for any size`).lacks(`merge:`)
	m.gemmtune(0, "status", "work").has(`tune +to do`)
}

func TestTheConfigDrivesTheSearch(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	const config = "work/configs/arcturus_sgemm_nn.yaml"
	m.log(2000, 16)
	m.run(0, "--until", "tune")
	edit := func(old, text string) { m.write(config, strings.Replace(m.read(config), old, text, 1)) }

	edit("GlobalParameters:", "# A note.\r\nGlobalParameters:")
	m.run(0, "--until", "tune")
	m.wantSearched("")

	edit("- DepthU: [16, 32]", "- DepthYou: [8]")
	m.run(1, "--until", "tune").has(`\| Invalid parameter name: DepthYou`)

	edit("- DepthYou: [8]", "- DepthU: [8]")
	edit("- Exact: [2000,", "- Exact: [3000, 2048, 1, 2048]\n            - Exact: [2000,")
	m.run(0, "--until", "merge")
	m.wantSearched("[3000 2000]")
	m.file("work/library/merge/arcturus/arcturus" + nn).has(`DepthU: 8\b`)
}

func TestNoChunkStartsAfterTheBudget(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2001, 2002, 2001, 2003)
	m.run(0, "--chunk-size", "1", "--budget", "1ns").has(`2 problems were left`)
	m.wantSearched("[2001]")
	m.want(2003, "skipped", "budget ended")
	m.run(0, "--chunk-size", "1", "--budget", "1ns", "--until", "tune")
	m.wantSearched("[2003]")
}

// waitFor polls, since the processes that it watches are no children of the test.
func (m *machine) waitFor(what string, happened func() bool) {
	m.Helper()
	for end := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			m.Fatalf("waited in vain until %s", what)
		}
	}
}

func (m *machine) wantHungProgramsGone() {
	m.Helper()
	for pid := range strings.FieldsSeq(m.calls("hanging ")[0]) {
		m.waitFor("process "+pid+" ends", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestAKillLosesOnlyTheRunningChunk(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130} {
		m := newMachine(t, "gfx908", 120)
		m.log(2001, 2002, 2003)
		m.Faults[2002] = world.Hangs
		cmd := m.command(m.given("--chunk-size", "1")...)
		m.must(cmd.Start())
		m.waitFor("Tensile hangs", func() bool { return m.calls("hanging ") != nil })
		m.must(cmd.Process.Signal(signal))
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("after %s: %v, want status %d", signal, err, status)
		}
		m.wantHungProgramsGone()

		m.Faults = nil
		m.run(0, "--until", "tune")
		m.wantSearched("[2002 2001]")
	}
}

func TestATimeLimitEndsTensileAndItsClient(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2002)
	m.Faults[2002] = world.Hangs
	m.run(1, "--time-limit", "2s").has(`Tensile was stopped at its time limit of 2s`)
	m.wantHungProgramsGone()
}

func TestAnUpgradeMakesResultsStaleAndKeepsThem(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2001, 2002)
	m.run(0, "--until", "merge")

	m.Version = "4.4.0"
	m.gemmtune(0, "status", "work").has(`tune +stale: reference changed from rocBLAS 4\.3\.0.* to rocBLAS 4\.4\.0`)
	m.run(0, "--chunk-size", "1", "--budget", "1ns", "--until", "merge").has(`go back to rocBLAS's kernels until they are tuned again.*2002x2048x2048, sgemm_nn 2001x`)
	m.wantRows("merge/arcturus/arcturus"+nn, map[int64]string{2002: "TUNED 8.682", 4096: "SHIPPED 90", 7777: "SHIPPED 90"})

	m.Version = "4.3.0"
	m.run(0, "--until", "tune")
	if calls := m.calls(""); calls != nil {
		t.Errorf("the old results were not kept: %v", calls)
	}
}
