// Package transfer times copies, reads and writes of the host's memory and of GPUs, in a worker process.
package transfer

import (
	"context"
	"embed"
	"fmt"
	"math"
	"strconv"
	"time"

	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/tuning/measure"
)

//go:embed c
var embedded embed.FS

// Sources hold transfer.h, which a back end implements for its GPUs.
var Sources = shim.Sources.With(harness.Sources).With(cc.Embedded(embedded))

// Verb is what a test does.
type Verb int

// The verbs.
const (
	Copy Verb = iota
	Read
	Write
)

var verbNames = [...]string{Copy: "copy", Read: "read", Write: "write"}

func (v Verb) String() string { return verbNames[v] }

// Host is the place of the host's memory and its CPUs. GPU i is place i + 1.
const Host = 0

// MaxMoves is how many a test may have.
const MaxMoves = 64

// Move is a copy from one place to another. In a read or a write, From has the memory and To does the work.
type Move struct{ From, To int }

// Test is some moves that run at once.
type Test struct {
	Verb  Verb
	Moves []Move
	// Bytes is the size of each move, and Fill the word that the data repeats.
	Bytes int64
	Fill  uint32
	// Alone times one round at a time, not a stream of them. HostClock times a GPU's work by the host's clock.
	Alone, HostClock bool
	Validate         bool
}

// Result is a test's median round.
type Result struct {
	Seconds float64
	// Wrong says that validation found other data than the fill.
	Wrong bool
}

// Rate is the bytes a second of all the moves together. A copy's bytes count once.
func (t Test) Rate(r Result) float64 { return float64(t.Bytes) * float64(len(t.Moves)) / r.Seconds }

const (
	sampleLength = 20 * time.Millisecond
	samples      = 9
	limit        = 5 * time.Minute
)

// Session is the worker.
type Session struct{ process *pipe.Process }

// GPUSupport is a back end's part of the worker. The zero value is a worker for the host alone.
type GPUSupport struct {
	// Units implement transfer.h.
	Units []cc.Unit
	// Kernels are the files of the stream kernel, for each GPU in turn. Only reads and writes by a GPU need them.
	Kernels []string
}

// GPUs are those of a back end that transfers can reach.
type GPUs struct {
	Names []string
	// Cache is the bytes of the largest cache among them.
	Cache int
	// Support builds the back end's part of the worker.
	Support func(ctx context.Context, withKernels bool) (GPUSupport, error)
}

// Start builds and starts a worker that uses so many threads on the host.
func Start(ctx context.Context, compiler cc.Compiler, threads int, gpus GPUSupport) (Session, error) {
	units := append([]cc.Unit{{Tree: Sources, File: "transfer.c"}, {Tree: Sources, File: "command.c"}}, gpus.Units...)
	program, err := compiler.Program(ctx, "transfer", units, shim.LinkFlags...)
	if err != nil {
		return Session{}, err
	}
	const maxThreads = 512
	command := []string{program, fmt.Sprint("threads=", min(threads, maxThreads))}
	for i, file := range gpus.Kernels {
		command = append(command, fmt.Sprintf("kernel%d=%s", i+1, file))
	}
	process, err := pipe.Start(command, pipe.Environment())
	return Session{process}, err
}

// Close ends the worker.
func (s Session) Close() { s.process.Stop() }

func (s Session) number(ctx context.Context, command string) (float64, error) {
	answer, err := s.process.Ask(ctx, limit, command)
	if err != nil {
		return 0, fmt.Errorf("the transfer failed: %w", err)
	}
	return strconv.ParseFloat(answer, 64)
}

// Run makes a test.
func (s Session) Run(ctx context.Context, t Test) (r Result, err error) {
	var from, to []int
	for _, m := range t.Moves {
		from = append(from, m.From)
		to = append(to, m.To)
	}
	command := fmt.Sprintf("set verb=%d bytes=%d fill=%d count=%d from=%s to=%s", t.Verb, t.Bytes, t.Fill, len(t.Moves), harness.List(from), harness.List(to))
	if _, err := s.number(ctx, command); err != nil {
		return r, err
	}
	rounds := 1
	// The first two samples warm up, and tell how many rounds make a sample.
	times := make([]float64, 2+samples)
	for i := range times {
		if times[i], err = s.number(ctx, fmt.Sprintf("time rounds=%d host_clock=%d", rounds, intmath.BoolToInt(t.HostClock))); err != nil {
			return r, err
		}
		if i < 2 && !t.Alone {
			rounds = int(min(1000, math.Ceil(sampleLength.Seconds()/times[i])))
		}
	}
	r.Seconds = measure.Median(times[2:])
	if t.Validate {
		right, err := s.number(ctx, "check")
		return Result{r.Seconds, right == 0}, err
	}
	return r, nil
}

// Size is a buffer's size in bytes that is well past a cache of the given size.
func Size(cache int) int64 { return min(1<<30, max(256<<20, 4*int64(cache))) }

// ReadRate is the bytes a second at which a place reads its own memory: the slope of its roofline.
func ReadRate(ctx context.Context, compiler cc.Compiler, threads int, gpus GPUSupport, place int, bytes int64) (float64, error) {
	s, err := Start(ctx, compiler, threads, gpus)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	test := Test{Verb: Read, Moves: []Move{{place, place}}, Bytes: bytes, Fill: 0x3f9e0652}
	r, err := s.Run(ctx, test)
	return test.Rate(r), err
}
