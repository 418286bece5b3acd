package worker

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"gemmtune/internal/cc"
	"gemmtune/internal/fileio"
)

// BLAS is a library that loads and has the GEMM routines.
type BLAS struct {
	// Name is what dlopen takes.
	Name string
	// Description is the product and its version, or else the file and its digest.
	Description string
}

// FindBLAS gives the first of the names that is a BLAS. Where none is, Name is empty and why has the reasons.
// It loads them in another process, and leaves the compiler's cache alone.
func FindBLAS(ctx context.Context, compiler cc.Compiler, names []string) (blas BLAS, why string, err error) {
	if compiler.Dir, err = os.MkdirTemp("", "gemmtune-"); err != nil {
		return blas, "", err
	}
	defer os.RemoveAll(compiler.Dir)
	tree := cc.NewTree(map[string][]byte{"probe.c": Sources.File("probe.c"), "names.h": Sources.File("names.h")})
	probe, err := compiler.Program(ctx, "probe", []cc.Unit{{Tree: tree, File: "probe.c"}}, "-ldl")
	if err != nil {
		return blas, "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, probe, names...)
	cmd.Env, cmd.Stderr = Environment(1), &stderr
	output, err := cmd.Output()
	if err != nil {
		return blas, "", fmt.Errorf("cannot load the BLAS: %w %s", err, stderr.String())
	}
	lines := strings.Split(string(output), "\n")
	index, err := strconv.Atoi(lines[0])
	if err != nil || len(lines) < 3 {
		return blas, strings.TrimSpace(stderr.String()), nil
	}
	blas = BLAS{names[index], strings.TrimSpace(lines[2])}
	if blas.Description == "" {
		digest, err := fileio.Digest(lines[1])
		blas.Description = fmt.Sprintf("%s (%.8s)", filepath.Base(lines[1]), digest)
		return blas, "", err
	}
	return blas, "", nil
}
