// Package worker runs and times CPU kernels in a process of their own, written in C.
//
// A crash, a hang or a wrong result comes back as a search.Failure, and the next request gets a new process.
package worker

import (
	"context"
	"embed"
	"strconv"

	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
)

//go:embed c
var embedded embed.FS

// Sources are the worker's files. Its timing loop serves other workers too.
var Sources = shim.Sources.With(cc.Embedded(embedded))

// Build compiles the worker, and returns its path.
func Build(ctx context.Context, compiler cc.Compiler) (string, error) {
	units := shim.Units()
	for _, file := range []string{"main.c", "data.c", "check.c", "timing.c", "loop.c"} {
		units = append(units, cc.Unit{Tree: Sources, File: file})
	}
	return compiler.Program(ctx, "worker", units, append([]string{"-lm"}, shim.LinkFlags...)...)
}

// Environment gives every BLAS the same number of threads. settings are further variables, as NAME=VALUE.
func Environment(threads int, settings ...string) []string {
	env := append(pipe.Environment(), settings...)
	for _, name := range []string{"GEMMTUNE", "OPENBLAS", "OMP", "MKL", "BLIS"} {
		env = append(env, name+"_NUM_THREADS="+strconv.Itoa(threads))
	}
	return env
}
