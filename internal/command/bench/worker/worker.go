// Package worker runs the cases of a sweep on one library, in a process of its own that is written in C.
//
// A crash, a hang or a wrong result comes back as a search.Failure, and the next case gets a new process.
// The timing loops are those of the cpu and cuda back ends.
package worker

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	cpuworker "gemmtune/internal/backend/cpu/worker"
	cudaworker "gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/tuning/search"
)

//go:embed c
var embedded embed.FS

// Transfers are the values of Setup.Transfer, in the worker's order: none, or the kind of host memory.
var Transfers = []string{"", "pageable", "pinned"}

const (
	// ownLimit bounds the steps that call no routine, so that a short Limit does not blame a library for them.
	ownLimit = 30 * time.Minute
	// sampleLength is the least length of one sample on the CPU, and about that of a graph on a GPU.
	sampleLength = 2 * time.Millisecond
)

// Setup is what a worker is started with.
type Setup struct {
	// Vendor and Front are for dlopen, and may be empty on the CPU. Front gets the calls that it has names for.
	Vendor, Front string
	// Settings are the variables that Vendor is loaded with.
	Settings []string
	CUDA     bool
	// Threads is for the CPU; Device and Transfer are for CUDA.
	Threads, Device int
	Transfer        string
	// Folder takes saved operands.
	Folder string
	// Limit bounds the first call of a case, and each sample.
	Limit time.Duration
}

// Worker starts its process when needed, and again after a failure.
type Worker struct {
	setup   Setup
	program string
	process *pipe.Process
	loaded  blas.Case
}

// New builds the program, and starts nothing yet.
func New(ctx context.Context, compiler cc.Compiler, s Setup) (*Worker, error) {
	own := cc.Embedded(embedded)
	tree, files := cpuworker.Sources.With(own), []string{"main.c", "data.c", "verify.c", "loop.c", "turns.c"}
	var units []cc.Unit
	if s.CUDA {
		for _, file := range []string{"cuda.c", "open.c", "timing.c", "find.c"} {
			units = append(units, cc.Unit{Tree: cpuworker.Sources.With(cudaworker.Sources).With(own), File: file})
		}
	} else {
		files = append(files, "host.c")
	}
	for _, file := range files {
		units = append(units, cc.Unit{Tree: tree, File: file})
	}
	program, err := compiler.Program(ctx, "sweep", units, append([]string{"-lm"}, shim.LinkFlags...)...)
	return &Worker{setup: s, program: program}, err
}

// Close ends the process.
func (w *Worker) Close() {
	if w.process != nil {
		w.process.Stop()
		w.process = nil
	}
}

func (w *Worker) start(ctx context.Context) (err error) {
	s := w.setup
	command := []string{w.program, s.Folder, s.Vendor, s.Front, strconv.Itoa(s.Device), strconv.Itoa(slices.Index(Transfers, s.Transfer))}
	if w.process, err = pipe.Start(command, cpuworker.Environment(max(1, s.Threads), s.Settings...)); err != nil {
		return err
	}
	if _, err = w.process.Ask(ctx, ownLimit, "ready"); err != nil {
		w.Close()
	}
	// No case is to blame, and the next would fare no better.
	if failure := new(search.Failure); errors.As(err, &failure) {
		return fmt.Errorf("the library does not load: %s", failure.Reason)
	}
	return err
}

// ask gives the answer to a command. A "no" is a failure of the given kind.
func (w *Worker) ask(ctx context.Context, limit time.Duration, kind search.FailureKind, command string) (float64, error) {
	answer, err := w.process.Ask(ctx, limit, command)
	if no := pipe.Refusal(""); errors.As(err, &no) {
		return 0, &search.Failure{Kind: kind, Reason: string(no)}
	} else if err != nil {
		w.Close()
		return 0, err
	}
	return strconv.ParseFloat(answer, 64)
}

// Load makes the operands of a case.
func (w *Worker) Load(ctx context.Context, c blas.Case, data blas.Data) error {
	if w.process == nil {
		if err := w.start(ctx); err != nil {
			return err
		}
	}
	w.loaded = c
	routine := hostRoutine
	if w.setup.CUDA {
		routine = cudaRoutine
	}
	_, err := w.ask(ctx, ownLimit, search.Refused, routine(c))
	if err == nil {
		_, err = w.ask(ctx, ownLimit, search.Refused, caseCommand(c, data))
	}
	return err
}

// Once makes one call, right after Load, and gives its seconds by the host's clock.
func (w *Worker) Once(ctx context.Context) (float64, error) {
	return w.ask(ctx, w.setup.Limit, search.Refused, "once")
}

// Verify checks what Once computed, with sums of about so many terms in all. It gives the largest error as a share
// of its bound.
func (w *Worker) Verify(ctx context.Context, terms float64) (float64, error) {
	return w.ask(ctx, ownLimit, search.Wrong, verifyCommand(w.loaded, terms, w.setup.CUDA))
}

// Sample is a measure.Timer.
func (w *Worker) Sample(ctx context.Context) (float64, error) {
	return w.ask(ctx, w.setup.Limit, search.Refused, fmt.Sprint("sample ", sampleLength.Seconds()))
}

// Save writes the operands and what Once computed into the folder, as name-A.npy and so on. The name has no blanks.
func (w *Worker) Save(ctx context.Context, name string) error {
	_, err := w.ask(ctx, ownLimit, search.Refused, "save "+name)
	if failure := new(search.Failure); errors.As(err, &failure) {
		return fmt.Errorf("cannot save the operands in %s: %s", w.setup.Folder, failure.Reason)
	}
	return err
}

// HostBytes is the memory that so many workers need for a case, while one of them checks it.
func HostBytes(c blas.Case, workers int) float64 {
	rows, cols, depth := c.Extent()
	images := 2 + intmath.BoolToInt(c.Drifts())
	factors := 8 * float64(len(c.Products())*(1+intmath.BoolToInt(c.Type.Complex()))) * float64(rows+cols) * float64(depth)
	return float64(workers*images)*c.Bytes() + factors
}
