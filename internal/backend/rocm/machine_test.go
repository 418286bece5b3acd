package rocm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/testdata/world"
)

// programs holds gemmtune and the stand-in, which are built once.
var programs string

func TestMain(m *testing.M) {
	os.Exit(func() int {
		var err error
		if programs, err = os.MkdirTemp("", "rocm"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(programs)
		if out, err := exec.Command("go", "build", "-o", programs, "gemmtune/cmd/gemmtune", "./testdata/standin").CombinedOutput(); err != nil {
			panic(string(out))
		}
		return m.Run()
	}())
}

// machine is a computer with ROCm, where every program is a stand-in and every repository is local.
type machine struct {
	*testing.T
	world.World
	dir, work string
	// rocBLAS and tensile are the repositories to clone.
	rocBLAS, tensile string
	env              []string
}

// newHost is a machine without the repositories.
func newHost(t *testing.T, gfx string, cus int) *machine {
	dir := t.TempDir()
	m := &machine{
		T: t, dir: dir, work: filepath.Join(dir, "work"), rocBLAS: filepath.Join(dir, "rocBLAS"), tensile: filepath.Join(dir, "Tensile"),
		World: world.World{GFX: gfx, CUs: cus, MHz: 1500, Version: "4.3.0", Faults: map[int]world.Fault{}, Speedup: map[int]float64{}},
	}
	// No program of the real machine is in reach but git's server side.
	m.env = []string{"PATH=" + dir + "/bin", "ROCM_PATH=" + dir + "/rocm", "HOME=" + dir, world.Variable + "=" + dir}
	for _, name := range []string{"rocminfo", "rocm_agent_enumerator", "hipconfig", "rocblas-bench"} {
		m.install("rocm/bin/" + name)
	}
	m.install("bin/python3")
	return m
}

func newMachine(t *testing.T, gfx string, cus int) *machine {
	t.Helper()
	m := newHost(t, gfx, cus)
	server, err := exec.LookPath("git-upload-pack")
	if err != nil {
		t.Skip("go-git needs git to clone a local repository")
	}
	m.must(os.Symlink(server, m.path("bin/git-upload-pack")))
	m.addTensile("Tensile", "4.44.0")
	m.TensileCommit = m.commit(m.tensile)
	m.addRocBLAS("rocBLAS")
	m.RocBLASCommit = m.commit(m.rocBLAS)
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) write(name, text string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o777))
	m.must(os.WriteFile(m.path(name), []byte(text), 0o777))
}

func (m *machine) read(name string) string {
	m.Helper()
	text, err := os.ReadFile(m.path(name))
	m.must(err)
	return string(text)
}

func (m *machine) exists(name string) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

// install makes a program that the stand-in plays.
func (m *machine) install(name string) {
	m.write(name, fmt.Sprintf("#!%s/standin %s\n", programs, filepath.Base(name)))
}

func (m *machine) git(dir string, args ...string) string {
	m.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", dir}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (m *machine) commit(dir string) string {
	m.git(dir, "init", "-q", "--template=", "-b", "develop")
	m.git(dir, "add", "-A")
	m.git(dir, "commit", "-q", "-m", "A version")
	return m.git(dir, "rev-parse", "HEAD")
}

// log writes a log of sgemm NN calls with these m, and with n and k of 2048.
func (m *machine) log(ms ...int) {
	var text strings.Builder
	for _, size := range ms {
		fmt.Fprintf(&text, "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m %d -n 2048 -k 2048\n", size)
	}
	m.write("app.log", text.String())
}

func (m *machine) save() {
	text, err := json.Marshal(m.World)
	m.must(err)
	m.write(world.File, string(text))
	m.write(world.Calls, "")
}

func (m *machine) command(args ...string) *exec.Cmd {
	m.save()
	cmd := exec.Command(filepath.Join(programs, "gemmtune"), args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// output is what a command printed on both streams.
type output struct {
	t    *testing.T
	text string
}

func (m *machine) gemmtune(status int, args ...string) output {
	m.Helper()
	var out bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != status {
		m.Fatalf("gemmtune %v: %v, want status %d\n%s", args, err, status, &out)
	}
	return output{m.T, out.String()}
}

// given are the arguments of a run on the machine's checkouts, and cloned those of a run on clones of them.
func (m *machine) given(flags ...string) []string {
	return append([]string{"work", "app.log", "--tensile-path", m.tensile, "--rocblas-path", m.rocBLAS}, flags...)
}

func (m *machine) cloned(flags ...string) []string {
	return append([]string{"work", "app.log", "--tensile-url", m.tensile, "--rocblas-url", m.rocBLAS}, flags...)
}

func (m *machine) run(status int, flags ...string) output {
	m.Helper()
	return m.gemmtune(status, m.given(flags...)...)
}

func (o output) has(patterns ...string) output {
	o.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(o.text) {
			o.t.Errorf("no match for %q in:\n%s", pattern, o.text)
		}
	}
	return o
}

func (o output) lacks(pattern string) {
	o.t.Helper()
	if regexp.MustCompile(pattern).MatchString(o.text) {
		o.t.Errorf("a match for %q in:\n%s", pattern, o.text)
	}
}

func (m *machine) file(name string) output { return output{m.T, m.read(name)} }

// calls are the lines that the stand-ins of the last command noted, of those that start with a prefix.
func (m *machine) calls(prefix string) (lines []string) {
	for line := range strings.Lines(m.read(world.Calls)) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), prefix); found {
			lines = append(lines, rest)
		}
	}
	return lines
}

// wantSearched compares the m of each run of Tensile in the last command, as in "[8 4] [2]".
func (m *machine) wantSearched(want string) {
	m.Helper()
	var chunks []string
	for _, call := range m.calls("Tensile ") {
		chunks = append(chunks, call[:strings.Index(call, "]")+1])
	}
	if got := strings.Join(chunks, " "); got != want {
		m.Errorf("Tensile searched %q, want %q", got, want)
	}
}

type problem struct {
	M, Calls       int
	Beta, Speedup  float64
	Status, Reason string
	Verified       bool
}

func (m *machine) problems() []problem {
	m.Helper()
	var summary struct{ Problems []problem }
	m.must(json.Unmarshal([]byte(m.read("work/analysis/summary.json")), &summary))
	return summary.Problems
}

// want checks the summary's status for the problems with an m, and that their reason matches a pattern.
func (m *machine) want(size int, status, reason string) (p problem) {
	m.Helper()
	for _, q := range m.problems() {
		if q.M != size {
			continue
		}
		if p = q; p.Status != status || !regexp.MustCompile(reason).MatchString(p.Reason) {
			m.Errorf("m = %d is %s (%s), want %s (%s)", size, p.Status, p.Reason, status, reason)
		}
	}
	if p.M != size {
		m.Errorf("m = %d is not in the summary", size)
	}
	return p
}
