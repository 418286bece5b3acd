package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fileio"
)

// BLAS is a library that loads and has the GEMM routines.
type BLAS struct {
	// Name is what dlopen takes.
	Name string
	// Description is the product and its version, or else the file and its digest.
	Description string
	// Kernels names the CPU that its kernels are for, where it tells.
	Kernels string
	// Settings are the variables that it is loaded with, as NAME=VALUE.
	Settings []string
	// Extensions are the routines that it has, of those that probe.c lists.
	Extensions []string
}

// FindBLAS gives the first of the names that is a BLAS. Where none is, Name is empty and why has the reasons.
// It loads them in another process, and leaves the compiler's cache alone.
func FindBLAS(ctx context.Context, compiler cc.Compiler, names []string, settings ...string) (blas BLAS, why string, err error) {
	if compiler.Dir, err = os.MkdirTemp("", "gemmtune-"); err != nil {
		return blas, "", err
	}
	defer os.RemoveAll(compiler.Dir)
	tree := cc.NewTree(map[string][]byte{"probe.c": sources.File("probe.c"), "spellings.h": sources.File("spellings.h")})
	probe, err := compiler.Program(ctx, "probe", []cc.Unit{{Tree: tree, File: "probe.c"}}, "-ldl")
	if err != nil {
		return blas, "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, probe, names...)
	cmd.Env, cmd.Stderr = environment(1, settings), &stderr
	output, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && ctx.Err() == nil {
		return blas, strings.TrimSpace(fmt.Sprintf("loading it ended with %v %s", exit, &stderr)), nil
	} else if err != nil {
		return blas, "", fmt.Errorf("cannot load the BLAS: %w", cmp.Or(ctx.Err(), err))
	}
	// A library may print what it likes before the answer.
	_, answer, _ := strings.Cut(string(output), "\ngemmtune found\n")
	lines := strings.Split(answer, "\n")
	index, err := strconv.Atoi(lines[0])
	if err != nil || len(lines) < 5 {
		return blas, strings.TrimSpace(stderr.String()), nil
	}
	blas = BLAS{names[index], strings.TrimSpace(lines[2]), lines[3], settings, strings.Fields(lines[4])}
	if blas.Description == "" {
		digest, err := fileio.Digest(lines[1])
		blas.Description = fmt.Sprintf("%s (%.8s)", filepath.Base(lines[1]), digest)
		return blas, "", err
	}
	return blas, "", nil
}
