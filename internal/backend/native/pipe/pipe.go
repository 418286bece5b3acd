// Package pipe talks to a worker process: a line for each command on its file 3, and a line for each answer on its file 4.
//
// An answer starts with "ok", or with another verdict and a reason. A crash or a hang comes back as a search.Failure,
// and a failure of the machine as another error.
package pipe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/search"
)

// exitNoMemory is how a worker ends that has run out of memory.
const exitNoMemory = 12

// Environment is ours without a preloaded tuned library, which would pass for the reference.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "LD_PRELOAD=") && strings.Contains(v, shim.LibraryFile)
	})
}

// Process is one running worker.
type Process struct {
	cmd               *exec.Cmd
	commands, answers *os.File
	reader            *bufio.Reader
	stderr            bytes.Buffer
}

// Start runs a worker.
func Start(command, environment []string) (*Process, error) {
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
	p := &Process{commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	p.cmd = exec.Command(command[0], command[1:]...)
	p.cmd.Env, p.cmd.ExtraFiles, p.cmd.Stderr = environment, []*os.File{theirCommands, theirAnswers}, &p.stderr
	// Its own group, so that Ctrl-C is not taken for a crash; and it dies with us, even after kill -9.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	// A child of the worker could hold its output open.
	p.cmd.WaitDelay = time.Second
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the worker: %w", err), commands.Close(), answers.Close())
	}
	return p, nil
}

// ID is the process's.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Refusal is any answer but "ok". After any other error the process is no longer of use.
type Refusal struct {
	Verdict, Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Send queues commands. They must fit a pipe together, or a worker that hangs would stop us too.
func (p *Process) Send(commands ...string) {
	// This fails only if the worker has ended, which Receive reports with the cause.
	_, _ = p.commands.WriteString(strings.Join(commands, "\n") + "\n")
}

// Receive gives what follows the "ok" of the next answer.
func (p *Process) Receive(ctx context.Context, limit time.Duration) (string, error) {
	defer context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })()
	line, err := p.readLine(limit)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "", &search.Failure{Kind: search.Hung, Reason: fmt.Sprintf("no answer in %s", limit.Round(time.Millisecond))}
	case err != nil:
		return "", p.exitFailure()
	}
	verdict, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
	if verdict != "ok" {
		return "", &Refusal{verdict, answer}
	}
	return answer, nil
}

// readLine waits in steps, so that a job that was suspended loses one step, and not the whole limit.
func (p *Process) readLine(limit time.Duration) (line string, err error) {
	const steps = 8
	for range steps {
		if err := p.answers.SetReadDeadline(time.Now().Add(limit / steps)); err != nil {
			return "", err
		}
		var part string
		part, err = p.reader.ReadString('\n')
		line += part
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return line, err
}

// Ask sends one command, and gives its answer.
func (p *Process) Ask(ctx context.Context, limit time.Duration, command string) (string, error) {
	p.Send(command)
	return p.Receive(ctx, limit)
}

func (p *Process) exitFailure() error {
	p.Stop()
	if p.cmd.ProcessState.ExitCode() == exitNoMemory {
		return fault.ErrNoMemory
	}
	reason := p.cmd.ProcessState.String()
	if output := strings.TrimSpace(p.stderr.String()); output != "" {
		reason += ": " + output[strings.LastIndexByte(output, '\n')+1:]
	}
	if failure := fault.MachineFailure(reason); failure != nil {
		return failure
	}
	return &search.Failure{Kind: search.Crashed, Reason: reason}
}

// Stop may be called twice. A worker keeps nothing, so there is nothing to ask it to finish.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	p.commands.Close()
	p.answers.Close()
}

// Finish lets the worker end by itself, and reports how it did. That is for a worker that runs under a checking tool.
func (p *Process) Finish() error {
	defer p.Stop()
	p.commands.Close()
	if err := p.cmd.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &p.stderr)
	}
	return nil
}
