// Package worker runs and times CPU kernels in a process of their own, written in C.
//
// A crash, a hang or a wrong result comes back as a search.Failure, and the next request gets a new process.
package worker

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gemmtune/internal/cc"
	"gemmtune/internal/search"
	"gemmtune/internal/shim"
)

//go:embed c
var embedded embed.FS

var sources = shim.Sources.With(cc.Embedded(embedded))

// exitNoMemory is EXIT_NO_MEMORY of the worker.
const exitNoMemory = 12

// Build compiles the worker, and returns its path.
func Build(ctx context.Context, compiler cc.Compiler) (string, error) {
	units := shim.Units()
	for _, file := range []string{"main.c", "data.c", "check.c", "timing.c", "turns.c"} {
		units = append(units, cc.Unit{Tree: sources, File: file})
	}
	objects, err := compiler.Objects(ctx, units)
	if err != nil {
		return "", err
	}
	return compiler.Link(ctx, "worker-"+compiler.Key(objects...), objects, append([]string{"-lm"}, shim.LinkFlags...)...)
}

// environment gives every BLAS the same number of threads, and keeps a preloaded tuned library out of the reference.
func environment(threads int) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "LD_PRELOAD=") && strings.Contains(v, shim.LibraryFile)
	})
	for _, name := range []string{"GEMMTUNE", "OPENBLAS", "OMP", "MKL", "BLIS"} {
		env = append(env, name+"_NUM_THREADS="+strconv.Itoa(threads))
	}
	return env
}

// process is one running worker.
type process struct {
	cmd               *exec.Cmd
	commands, answers *os.File
	reader            *bufio.Reader
	stderr            bytes.Buffer
}

func start(setup Setup) (*process, error) {
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCommands.Close()
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, commands.Close())
	}
	defer theirAnswers.Close()
	p := &process{commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	p.cmd = exec.Command(setup.Command[0], slices.Concat(setup.Command[1:], []string{setup.Kernels, setup.BLAS, setup.Library})...)
	p.cmd.Env, p.cmd.ExtraFiles, p.cmd.Stderr = environment(setup.Threads), []*os.File{theirCommands, theirAnswers}, &p.stderr
	// Its own group, so that Ctrl-C is not taken for a crash; and it dies with us, even after kill -9.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the worker: %w", err), commands.Close(), answers.Close())
	}
	return p, nil
}

// refusal is the worker's "no".
type refusal string

func (r refusal) Error() string { return string(r) }

// ask sends one command. After any error the process is no longer of use.
func (p *process) ask(ctx context.Context, limit time.Duration, command string) (float64, error) {
	defer context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })()
	_, errSend := fmt.Fprintln(p.commands, command)
	errDeadline := p.answers.SetReadDeadline(time.Now().Add(limit))
	line, err := p.reader.ReadString('\n')
	switch err := errors.Join(errSend, errDeadline, err); {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, &search.Failure{Kind: search.Hung, Reason: fmt.Sprintf("no answer in %s", limit.Round(time.Millisecond))}
	case err != nil:
		return 0, p.postMortem()
	}
	verdict, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
	if verdict != "ok" {
		return 0, refusal(answer)
	}
	return strconv.ParseFloat(answer, 64)
}

func (p *process) postMortem() error {
	p.stop()
	if p.cmd.ProcessState.ExitCode() == exitNoMemory {
		return &search.Failure{Kind: search.Crashed, Reason: "out of memory"}
	}
	reason := p.cmd.ProcessState.String()
	if said := strings.TrimSpace(p.stderr.String()); said != "" {
		reason += ": " + said[strings.LastIndexByte(said, '\n')+1:]
	}
	return &search.Failure{Kind: search.Crashed, Reason: reason}
}

// stop may be called twice. The worker keeps nothing, so there is nothing to ask it to finish.
func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	p.commands.Close()
	p.answers.Close()
}
