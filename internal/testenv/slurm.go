package testenv

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Slurm is a private cluster on loopback, with the nodes n1 and n2 in the partition "tuning". A node runs one job at a
// time, and lists one GPU.
type Slurm struct {
	t testing.TB
	// Conf is the value for SLURM_CONF.
	Conf    string
	daemons map[string]*exec.Cmd
}

// A requeued job waits until its credential has expired, hence cred_expire.
const slurmConf = `ClusterName=test
SlurmctldHost=%[1]s(127.0.0.1)
SlurmctldPort=%[3]d
SlurmUser=root
AuthInfo=socket=%[2]s/munge.socket,cred_expire=5
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=%[2]s/state
SlurmdSpoolDir=%[2]s/spool-%%n
SlurmctldPidFile=%[2]s/slurmctld.pid
SlurmdPidFile=%[2]s/%%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
KillWait=2
GresTypes=gpu
NodeName=n1 NodeHostname=%[1]s NodeAddr=127.0.0.1 Port=%[4]d CPUs=1 Gres=gpu:1
NodeName=n2 NodeHostname=%[1]s NodeAddr=127.0.0.1 Port=%[5]d CPUs=1 Gres=gpu:1
PartitionName=tuning Nodes=n1,n2 Default=YES MaxTime=60 State=UP
`

// StartSlurm starts a cluster that ends with the test. It skips the test unless `make test-slurm` runs it.
func StartSlurm(t testing.TB) *Slurm {
	t.Helper()
	if os.Getenv("GEMMTUNE_TEST_SLURM") == "" {
		t.Skip("`make test-slurm` runs it")
	}
	dir, err := os.MkdirTemp("", "slurm") //nolint:usetesting // The path of a socket must be short.
	s := &Slurm{t: t, Conf: filepath.Join(dir, "slurm.conf"), daemons: map[string]*exec.Cmd{}}
	s.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	host, err := os.Hostname()
	s.must(err)
	host, _, _ = strings.Cut(host, ".")
	s.must(os.WriteFile(s.Conf, fmt.Appendf(nil, slurmConf, host, dir, s.port(), s.port(), s.port()), 0o644))
	// Slurm wants a device file, but with no cgroups it only tells a job its index.
	s.must(os.WriteFile(dir+"/gres.conf", []byte("Name=gpu File=/dev/null\n"), 0o644))
	// No cgroup is used, but the plugin for version 2 would ask systemd for one.
	s.must(os.WriteFile(dir+"/cgroup.conf", []byte("CgroupPlugin=cgroup/v1\n"), 0o644))
	s.must(os.WriteFile(dir+"/munge.key", []byte(strings.Repeat(dir, 8)), 0o600))

	s.start("munged", "munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	s.Await("munged listens", func() bool { _, err := os.Stat(dir + "/munge.socket"); return err == nil })
	s.start("slurmctld", "slurmctld", "-D")
	s.start("n1", "slurmd", "-D", "-N", "n1")
	s.start("n2", "slurmd", "-D", "-N", "n2")
	s.Await("both nodes are idle", func() bool { return s.Ask("sinfo", "--noheader", "--format=%D %t") == "2 idle" })
	t.Cleanup(func() {
		s.Ask("scancel", "--user=root")
		s.Await("the jobs are gone", func() bool { return s.Ask("squeue", "--noheader") == "" })
	})
	return s
}

func (s *Slurm) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// port is a free one below those that Linux gives to outgoing connections, which could take it before a daemon does.
// Holding its UDP twin keeps the clusters of other tests off it.
func (s *Slurm) port() (port int) {
	s.Await("a port is free", func() bool {
		port = 10000 + rand.IntN(20000)
		address := fmt.Sprint("127.0.0.1:", port)
		twin, err := net.ListenPacket("udp", address)
		if err != nil {
			return false
		}
		s.t.Cleanup(func() { twin.Close() })
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return port
}

func (s *Slurm) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "SLURM_CONF="+s.Conf)
	return cmd
}

func (s *Slurm) start(name string, args ...string) {
	log, err := os.Create(filepath.Join(filepath.Dir(s.Conf), name+".log"))
	s.must(err)
	defer log.Close()
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.must(cmd.Start())
	s.daemons[name] = cmd
	s.t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if text, _ := os.ReadFile(log.Name()); s.t.Failed() {
			s.t.Logf("%s:\n%s", name, text[max(0, len(text)-600):])
		}
	})
}

// Ask runs one of Slurm's commands, and gives all that it printed.
func (s *Slurm) Ask(args ...string) string {
	out, _ := s.command(args...).CombinedOutput()
	return strings.TrimSpace(string(out))
}

// Await polls until something has happened.
func (s *Slurm) Await(what string, happened func() bool) {
	s.t.Helper()
	for end := time.Now().Add(time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Lose ends a node as a power cut would: its daemons and the process of its job die at once. The controller is then
// told, since it would take minutes to notice.
func (s *Slurm) Lose(node string, job int) {
	s.t.Helper()
	p, err := process.NewProcess(int32(job))
	s.must(err)
	shepherd, err := p.Parent()
	s.must(err)
	if name, _ := shepherd.Name(); name != "slurmstepd" {
		s.t.Fatalf("process %d is no job: its parent is %s", job, name)
	}
	s.must(errors.Join(s.daemons[node].Process.Kill(), shepherd.Kill(), p.Kill()))
	s.Ask("scontrol", "update", "NodeName="+node, "State=DOWN", "Reason=lost")
}
