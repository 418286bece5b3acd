// Package cc builds C with the system's compiler, and keeps what it built.
//
// An output is named by everything that went into it, made aside and renamed in. So a source compiles once,
// a new compiler misses the cache, and two racing builds both succeed. Its digest lies beside it, and an output that
// does not match is built again.
package cc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/shell"
)

// With a strict -std or below -O2, gcc makes no fused multiply-adds of vector extensions.
var commonFlags = []string{"-O2", "-std=gnu11", "-ffp-contract=fast", "-fPIC", "-fno-stack-protector", "-pipe"}

// Compiler is a C compiler with a cache folder.
type Compiler struct {
	// Version is the first line that the compiler says about itself.
	Version string
	// Dir is the cache. It is made when something is first built.
	Dir     string
	command []string
}

// Error is the compiler's refusal of a source, as opposed to a failure of the machine that it ran on.
type Error struct{ Output string }

func (e *Error) Error() string { return "the C compiler failed: " + e.Output }

// Find finds the compiler that the variable CC names, or else cc.
func Find(ctx context.Context, dir string) (Compiler, error) {
	command, err := shell.Split(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	if err != nil || len(command) == 0 {
		return Compiler{}, fmt.Errorf("the variable CC is %q, which is no command; unset it or name a C compiler", os.Getenv("CC"))
	}
	c := Compiler{Dir: dir, command: command}
	version, err := c.run(ctx, "--version")
	if err != nil {
		return c, fmt.Errorf("there is no working C compiler (%w); install gcc or clang, or name one in the variable CC", err)
	}
	c.Version, _, _ = strings.Cut(version, "\n")
	return c, nil
}

// Through is another program that takes inputs, flags and -o, with the same cache. Only its Link is of use.
func (c Compiler) Through(command ...string) Compiler { return Compiler{Dir: c.Dir, command: command} }

// Unit is one source file with its flags.
type Unit struct {
	Tree  *Tree
	File  string
	Flags []string
}

// Key identifies the unit, whatever compiles it.
func (u Unit) Key() string { return fileio.Key(append([]string{u.Tree.digest, u.File}, u.Flags...)...) }

// Objects compiles units, on every core, and gives their object files in order.
func (c Compiler) Objects(ctx context.Context, units []Unit) ([]string, error) {
	objects := make([]string, len(units))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, u := range units {
		group.Go(func() (err error) {
			objects[i], err = c.Object(ctx, u)
			return err
		})
	}
	return objects, group.Wait()
}

// Object compiles one unit.
func (c Compiler) Object(ctx context.Context, u Unit) (string, error) {
	source, err := c.Path(u.Tree, u.File)
	if err != nil {
		return "", err
	}
	path := filepath.Join(c.Dir, c.Key(u.Key())+".o")
	return path, c.make(ctx, path, slices.Concat(commonFlags, u.Flags, []string{"-c", source}))
}

// Path is where the compiler finds one file of a tree.
func (c Compiler) Path(tree *Tree, file string) (string, error) {
	dir, err := tree.unpack(c.Dir)
	return filepath.Join(dir, file), err
}

// Link links objects into the file of that name in the cache. The name must follow from what goes in: see Key.
func (c Compiler) Link(ctx context.Context, name string, objects []string, flags ...string) (string, error) {
	path := filepath.Join(c.Dir, name)
	return path, c.make(ctx, path, slices.Concat(objects, flags))
}

// Key identifies what this compiler makes of some inputs: keys, or files in the cache, wherever that is.
func (c Compiler) Key(inputs ...string) string {
	parts := slices.Concat([]string{c.Version, runtime.GOARCH}, c.command, commonFlags)
	for _, input := range inputs {
		parts = append(parts, filepath.Base(input))
	}
	return fileio.Key(parts...)
}

// listed is the most arguments that go on a command line. The objects of a large library would pass the system's limit.
const listed = 200

var responseEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (c Compiler) make(ctx context.Context, path string, args []string) error {
	if isIntact(path) {
		return nil
	}
	aside, err := os.CreateTemp(c.Dir, ".build-*")
	if err != nil {
		return err
	}
	defer os.Remove(aside.Name())
	if err := aside.Close(); err != nil {
		return err
	}
	if len(args) > listed {
		var text []byte
		for _, arg := range args {
			text = fmt.Appendf(text, "\"%s\"\n", responseEscapes.Replace(arg))
		}
		list := aside.Name() + ".args"
		defer os.Remove(list)
		if err := os.WriteFile(list, text, 0o666); err != nil {
			return err
		}
		args = []string{"@" + list}
	}
	if _, err := c.run(ctx, append(args, "-o", aside.Name())...); err != nil {
		return err
	}
	digest, err := fileio.Digest(aside.Name())
	if err != nil {
		return err
	}
	// It needs no atomic write: a digest that is cut short only costs another build.
	if err := os.WriteFile(path+digestSuffix, []byte(digest), 0o666); err != nil {
		return err
	}
	return os.Rename(aside.Name(), path)
}

const digestSuffix = ".digest"

func isIntact(path string) bool {
	stored, errStored := os.ReadFile(path + digestSuffix)
	digest, err := fileio.Digest(path)
	return errStored == nil && err == nil && digest == string(stored)
}

// missingFile is how a compiler tells that a part of it, or of the cache, has gone. No source is to blame for that.
var missingFile = regexp.MustCompile(`.*(No such file or directory|Permission denied|: not found).*`)

func (c Compiler) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], args)...)
	// Its own group: Ctrl-C must reach us alone, or it would look like a kernel that does not compile.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = append(cmd.Environ(), "LC_ALL=C") // For fault.MachineFailure.
	output, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		return "", ctx.Err()
	case errors.As(err, &exit):
		if failure := fault.MachineFailure(string(output) + "\n" + exit.Error()); failure != nil {
			return "", fmt.Errorf("cannot compile in %s: %w", c.Dir, failure)
		}
		if line := missingFile.Find(output); line != nil {
			return "", fmt.Errorf("cannot compile in %s: %s", c.Dir, line)
		}
		const shown = 1000
		return "", &Error{cmp.Or(string(bytes.TrimSpace(output[:min(len(output), shown)])), exit.Error())}
	}
	return string(output), err
}

// Program compiles units and links them. The file's name starts with the given word.
func (c Compiler) Program(ctx context.Context, word string, units []Unit, flags ...string) (string, error) {
	objects, err := c.Objects(ctx, units)
	if err != nil {
		return "", err
	}
	return c.Link(ctx, word+"-"+c.Key(objects...), objects, flags...)
}
