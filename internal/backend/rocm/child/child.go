// Package child runs other programs so that none outlives gemmtune, even when it is killed.
package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gemmtune/internal/base/shell"
	"gemmtune/internal/base/toolerror"
)

// Command is one run of a program.
type Command struct {
	Args []string
	Dir  string
	// Env is added to gemmtune's environment, after the variables in Unset are taken out of it.
	Env, Unset []string
	// Limit bounds the time. Zero is no limit.
	Limit time.Duration
}

// String gives the command as it would be typed.
func (c Command) String() string { return shell.Join(c.Args...) }

// Output runs the command and gives all that it printed, also when it fails.
func (c Command) Output(ctx context.Context) (string, error) {
	var out bytes.Buffer
	if err := c.run(ctx, &out); err != nil {
		return out.String(), toolerror.Output(ctx, err, out.Bytes())
	}
	return out.String(), nil
}

// Logged runs the command with its output in a file. An error holds the last lines that tell of a fault.
func (c Command) Logged(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	log, err := os.Create(path)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := fmt.Fprintf(log, "$ %s\n", c); err != nil {
		return err
	}
	if err := c.run(ctx, log); err != nil {
		return toolerror.Log(ctx, err, path)
	}
	return nil
}

func (c Command) run(ctx context.Context, out io.Writer) error {
	if c.Limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, c.Limit)
		defer cancel()
	}
	// The guard leads a process group, and kills it once its input closes: when the run ends or gemmtune dies. A parent-death
	// signal would reach only the program itself, not its compilers and its client.
	guard := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	guardInput, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	defer func() {
		guardInput.Close()
		_ = guard.Wait() // It always dies of its own signal.
	}()

	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, out, out
	inherited := slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(c.Unset, name)
	})
	cmd.Env = slices.Concat(inherited, c.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	cmd.Cancel, cmd.WaitDelay = guardInput.Close, time.Second
	name := filepath.Base(c.Args[0])
	err = cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s was stopped at its time limit of %s", name, c.Limit)
	}
	return fmt.Errorf("%s failed (%w)", name, err)
}
