// Package program runs a user's program: under the recorder, or on a tuned library.
//
// The program keeps its standard streams, its signals and its exit status, so the wrapper can stand anywhere that the
// program could.
package program

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gemmtune/internal/base/fault"
)

// relayed are the signals that others send to a job.
var relayed = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM}

// ignored are those that nohup or a shell has shielded us from. They are noted before main installs its handlers.
var ignored = func() (signals []os.Signal) {
	for _, s := range relayed {
		if signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signals
}()

func keepIgnoring() {
	for _, s := range ignored {
		signal.Ignore(s)
	}
}

// Ended is the end of a program that did not succeed.
type Ended struct{ status syscall.WaitStatus }

func (e *Ended) Error() string {
	if e.status.Signaled() {
		return fmt.Sprintf("the program was ended by a signal (%s)", e.status.Signal())
	}
	return fmt.Sprintf("the program ended with status %d", e.status.ExitStatus())
}

// Mimic ends this process in the same way. A shell stops a script on Ctrl-C only where its child died of the signal.
func (e *Ended) Mimic() {
	if !e.status.Signaled() {
		os.Exit(e.status.ExitStatus())
	}
	// Go cannot restore a signal's default action; a sigaction of zeros does. Our core would overwrite the program's.
	var action [4]uint64
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(e.status.Signal()), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), e.status.Signal())
	os.Exit(128 + int(e.status.Signal()))
}

// find gives the file that a shell would run for a command.
func find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", fault.Input("cannot run %s: %w", name, errors.Unwrap(err))
	}
	return path, nil
}

// replaceProcess replaces this process with the command.
func replaceProcess(command []string, env Environment) error {
	path, err := find(command[0])
	if err != nil {
		return err
	}
	keepIgnoring()
	return fault.Input("cannot run %s: %w", command[0], syscall.Exec(path, command, env.applied()))
}

// Streams are a program's standard input, output and error. One that is nil is our own.
type Streams struct{ In, Out, Err *os.File }

func (s Streams) files() []*os.File {
	return []*os.File{cmp.Or(s.In, os.Stdin), cmp.Or(s.Out, os.Stdout), cmp.Or(s.Err, os.Stderr)}
}

// run runs the command to its end, and calls then with its time and how it ended: nil or an *Ended. Signals are held off
// until then has returned, so that what was counted is not lost.
func run(command []string, env Environment, streams Streams, then func(wall time.Duration, ended error) error) error {
	path, err := find(command[0])
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, len(relayed))
	signal.Notify(signals, relayed...)
	keepIgnoring()
	defer close(signals)
	defer signal.Stop(signals)
	attributes := &os.ProcAttr{Env: env.applied(), Files: streams.files()}
	start := time.Now()
	child, err := os.StartProcess(path, command, attributes)
	if err != nil {
		return fault.Input("cannot run %s: %w", command[0], errors.Unwrap(err))
	}
	go func() {
		for s := range signals {
			// The terminal sends these two to the program as well, and a second one often means "do not clean up".
			if s != syscall.SIGINT && s != syscall.SIGQUIT || !inForeground() {
				_ = child.Signal(s) // It may have ended.
			}
		}
	}()
	state, err := child.Wait()
	wall := time.Since(start)
	if err != nil {
		return err
	}
	var ended error
	if !state.Success() {
		ended = &Ended{state.Sys().(syscall.WaitStatus)}
	}
	if err := then(wall, ended); err != nil {
		return err
	}
	return ended
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}
