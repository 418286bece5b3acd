package rocm_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gemmtune/internal/backend/rocm/testdata/world"
	"gemmtune/internal/testenv"
)

// The executors are tested here, since the stand-ins are GPUs that every machine has, and fail or wait on demand.

// background is a run that the test interferes with.
type background struct {
	*machine
	cmd *exec.Cmd
	out bytes.Buffer
}

func (m *machine) start(flags ...string) *background { return m.startCommand(m.given(flags...)...) }

func (m *machine) startCommand(args ...string) *background {
	b := &background{machine: m, cmd: m.command(args...)}
	b.cmd.Stdout, b.cmd.Stderr = &b.out, &b.out
	m.must(b.cmd.Start())
	m.Cleanup(func() { _ = b.cmd.Process.Kill() })
	return b
}

func (b *background) wait(status int) output {
	b.Helper()
	if err := b.cmd.Wait(); b.cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%v, want status %d\n%s", err, status, &b.out)
	}
	return output{b.T, b.out.String()}
}

// release lets the stand-ins that wait go on.
func (m *machine) release() {
	m.Faults = map[int]world.Fault{}
	m.write(world.File, string(ok(json.Marshal(m.World))))
}

func (m *machine) wantPlaces(want ...string) {
	m.Helper()
	if got := slices.Sorted(slices.Values(m.calls("place "))); !slices.Equal(got, want) {
		m.Errorf("Tensile ran as %q, want %q", got, want)
	}
}

func (m *machine) wantAllTuned(n int) {
	m.Helper()
	if all := m.problems(); len(all) != n || slices.ContainsFunc(all, func(p problem) bool { return p.Status != "tuned" || p.Speedup < 1.24 }) {
		m.Errorf("got %+v, want %d problems that are tuned", all, n)
	}
}

func TestEachDeviceTunesItsPartAtTheSameTime(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.MoreCUs = []int{120, 120, 60}
	m.log(2001, 2002, 2003, 2004)
	m.run(2, "--devices", "0,3").has(`GPU 3: its device is ".*60 CUs", and the run's is ".*120 CUs"`)
	m.run(2, "--devices", "0,4").has(`GPU 4: .*numbered from 0 to 3`)
	m.run(2, "--devices", "1,1").has(`name each GPU once`)

	m.Faults = map[int]world.Fault{2004: world.Waits, 2003: world.Waits}
	run := m.start("--devices", "2,1")
	m.waitFor("both GPUs are busy", func() bool { return len(m.calls("place ")) == 2 })
	m.release()
	run.wait(0).has(`GPU 1: tune: chunk 1/1`)
	m.wantPlaces("[2003 2002] device=1 node=", "[2004 2001] device=2 node=")
	m.wantAllTuned(4)

	// Another deal keeps the results, and a GPU that fails costs only its own problems.
	m.log(2001, 2002, 2003, 2004, 2005, 2006)
	m.Faults[2006] = world.Traceback
	m.run(1, "--devices", "0,1,2").has(`GPU 0: 1 of the chunks failed`)
	m.wantPlaces("[2005] device=1 node=", "[2006] device=0 node=")
	m.want(2005, "tuned", "")
	m.want(2006, "skipped", "its chunk failed")
	m.release()
	m.run(0)
	m.wantSearched("[2006]")
	m.wantAllTuned(6)
}

var onSlurm = []string{"--executor", "slurm", "--slurm-tasks", "2", "--chunk-size", "1"}

// newCluster is a machine without a GPU, which submits to two nodes that have one.
func newCluster(t *testing.T) (*machine, *testenv.Slurm) {
	t.Parallel()
	s, m := testenv.StartSlurm(t), newMachine(t, "gfx908", 0)
	m.NodeCUs, m.env = map[string]int{"n1": 120, "n2": 120}, append(m.env, "SLURM_CONF="+s.Conf)
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		m.must(os.Symlink(ok(exec.LookPath(name)), m.path("bin/"+name)))
	}
	m.log(2001, 2002, 2003, 2004)
	return m, s
}

// startHeld starts a run, and waits until each task has finished one problem and is held at its second.
func (m *machine) startHeld(s *testenv.Slurm, flags ...string) *background {
	m.Faults = map[int]world.Fault{2001: world.Waits, 2002: world.Waits}
	run := m.start(flags...)
	s.Await("both tasks are held", func() bool { return len(m.calls("place ")) == 4 })
	return run
}

func jobs(s *testenv.Slurm) string {
	return s.Ask("squeue", "--noheader", "--array", "--states=all", "--sort=i", "--format=%j %T %P %l %k")
}

func TestSlurmRunsEveryStageAndIsTakenOverAfterAKill(t *testing.T) {
	m, s := newCluster(t)
	m.run(2).has(`no AMD GPU was found`)
	m.run(1, append(onSlurm, "--slurm-partition", "nowhere")...).has(`invalid partition`)
	m.write("slurm.yaml", "slurm-partition: tuning\nslurm-time: 1:00:00\nslurm-options: --comment='two words'\n")
	flags := append(slices.Clone(onSlurm), "--config", "slurm.yaml")
	run := m.startHeld(s, flags...)
	m.run(1, flags...).has(`another gemmtune is following`)
	m.must(run.cmd.Process.Kill())
	run.wait(-1)

	m.run(1, append(flags, "--budget", "1h")...).has(`a run with other settings has not ended`)
	run = m.start(flags...)
	m.release()
	run.wait(0).has(`re-attached to gemmtune-\w+-tune`, `validate: 1/4`, `Faster than rocBLAS`)
	m.wantPlaces()
	m.wantAllTuned(4)
	output{t, jobs(s)}.has(`\A\S+-prepare COMPLETED tuning 1:00:00 two words\n(\S+-tune COMPLETED .*\n){2}\S+-finish COMPLETED .*\z`)

	m.gemmtune(0, "status", "work").has(`analyze +done`).lacks(`stale`)
	m.run(0, flags...).has(`analyze: up to date`, `Faster than rocBLAS`).lacks(`-tune as job`)
}

func TestSlurmLosesANode(t *testing.T) {
	m, s := newCluster(t)
	run := m.startHeld(s, onSlurm...)
	s.Lose("n2", ok(strconv.Atoi(m.calls("parent on n2 ")[0])))
	m.release()
	run.wait(0)
	m.wantAllTuned(4)
	if places := m.calls("place "); len(places) != 5 || !strings.HasSuffix(places[4], "node=n1") {
		t.Errorf("Tensile ran as %q, want only the lost node's open problem again, on the other node", places)
	}
}

func TestSlurmArrayIsCanceledByCtrlC(t *testing.T) {
	m, s := newCluster(t)
	run := m.startHeld(s, onSlurm...)
	m.must(run.cmd.Process.Signal(syscall.SIGINT))
	run.wait(130).has(`-tune was stopped`)
	if left := s.Ask("squeue", "--noheader"); left != "" {
		t.Errorf("jobs are left:\n%s", left)
	}
	m.release()
	m.run(0, onSlurm...)
	if got := slices.Sorted(slices.Values(m.calls("Tensile "))); len(got) != 2 || got[0][:6] != "[2001]" || got[1][:6] != "[2002]" {
		t.Errorf("Tensile searched %q, want only the two problems that were open", got)
	}
	m.wantAllTuned(4)
}

func TestSlurmReportsATaskThatDies(t *testing.T) {
	m, s := newCluster(t)
	run := m.startHeld(s, onSlurm...)
	s.Ask("scancel", "2_1") // The array is the cluster's second job.
	s.Await("one task is left", func() bool { return s.Ask("squeue", "--noheader", "--array", "--format=%K") == "0" })
	m.release()
	run.wait(1).has(`task 1: it ended as CANC`, `\| slurmstepd.* JOB 2 ON n`, `the whole log is \S+/logs/slurm/\w+/tune-1\.log`)
	m.want(2001, "tuned", "")
	m.want(2002, "skipped", "task 1 failed")
}

func TestSlurmNeverMergesUnlikeNodes(t *testing.T) {
	m, s := newCluster(t)
	m.NodeCUs["n2"] = 60
	m.Faults = map[int]world.Fault{2004: world.Waits, 2003: world.Waits}
	run := m.start(onSlurm...)
	s.Await("the other node has refused", func() bool { return strings.Contains(jobs(s), "-tune FAILED") })
	m.release()
	run.wait(1).has(`node n2: its device is ".*60 CUs", and the run's is ".*120 CUs"`)
	m.file(world.Calls).has(`node=n1`).lacks(`node=n2`)
}

func TestSlurmTunesOnRealCPUs(t *testing.T) {
	m, _ := newCluster(t)
	m.env = append(m.env, "PATH="+os.Getenv("PATH"))
	m.write("app.log", "./rocblas-bench -f gemm -r s -m 8 -n 8 -k 8\n./rocblas-bench -f gemm -r s -m 12 -n 8 -k 8\n")
	m.write("slow.c", "#include <unistd.h>\nvoid sgemm_(void) { usleep(1000); }\nvoid dgemm_(void) { usleep(1000); }\n")
	m.must(exec.Command("cc", "-shared", "-fPIC", "-o", m.path("slow.so"), m.path("slow.c")).Run())
	args := []string{"work", "app.log", "--backend", "cpu", "--executor", "slurm", "--reference", "./slow.so", "--cache", testenv.Cache()}
	m.gemmtune(0, append(args, "--until", "provision")...)
	m.must(testenv.NarrowSpaces(m.work))
	m.gemmtune(0, args...)
	m.wantAllTuned(2)
	if logs := ok(filepath.Glob(m.path("work/logs/slurm/*/tune-*.log"))); len(logs) != 2 {
		t.Errorf("the array's logs are %q, want one for each problem", logs)
	}
}
