package cpu

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/spf13/pflag"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
)

// Driver is the back end's entry in the registry.
type Driver struct{}

// Name implements backend.Driver.
func (Driver) Name() string { return "cpu" }

// Detect implements backend.Driver.
func (Driver) Detect(context.Context) (bool, string) { return true, "the default" }

// Open implements backend.Driver.
func (Driver) Open(ctx context.Context, o backend.Options) (backend.Backend, error) {
	if o.Device != "" {
		return nil, fault.Input("--device and --devices name GPUs, and this run is on the cpu back end; drop the flag, or name a GPU's back end with --backend")
	}
	return Open(ctx, o)
}

// DefineFlags implements backend.FlagOwner.
func (Driver) DefineFlags(set *pflag.FlagSet, f backend.Flags) {
	set.IntVar(f.Threads, "threads", 0, "threads for the tuned kernels and the reference alike (default: the recorded program's, else all cores)")
	set.StringVar(f.ISA, "isa", "", "avx512, avx2, neon or portable (default: the best that the CPU has)")
}

// NormalizeFlags implements backend.FlagOwner.
func (Driver) NormalizeFlags(f backend.Flags) error {
	if *f.Threads < 0 || *f.Threads > shim.MaxThreads {
		return fault.Input("--threads is %d; use a number from 1 to %d", *f.Threads, shim.MaxThreads)
	}
	return nil
}

// GivenFlags implements backend.FlagOwner. Scripts pass --threads to every back end, so it selects nothing.
func (Driver) GivenFlags(backend.Flags) (selecting, exclusive string) { return "", "" }

// RecorderHooks implements backend.Preloaded.
func (Driver) RecorderHooks() []cc.Unit { return shim.BLASHooks() }

// Survey implements backend.Driver.
func (Driver) Survey(ctx context.Context, scratch string) (backend.Survey, error) {
	isa, errISA := kernel.FindISA("")
	memory, errMemory := mem.VirtualMemoryWithContext(ctx)
	if err := errors.Join(errISA, errMemory); err != nil {
		return backend.Survey{}, err
	}
	caches := cpuid.CPU.Cache
	s := backend.Survey{CPU: &backend.CPU{
		Name: modelName(), Threads: runtime.GOMAXPROCS(0), InstructionSet: isa.Name,
		L1: max(0, caches.L1D), L2: max(0, caches.L2), L3: max(0, caches.L3), Memory: memory.Total,
	}}
	b, err := Open(ctx, backend.Options{Work: layout.Work(scratch), Log: progress.New(io.Discard)})
	if err != nil {
		s.Missing = []string{err.Error()}
		return s, nil
	}
	s.Ready = true
	s.Found = []backend.Fact{{Name: "compiler", Value: b.generator.Compiler.Version}}
	if b.blas.Description == "" {
		s.Missing = []string{"a BLAS to compare with, though it runs without one; install libopenblas0-pthread"}
	} else {
		s.Found = append(s.Found, backend.Fact{Name: "BLAS", Value: b.blas.Description})
	}
	return s, nil
}

func modelName() string { return cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH+" CPU") }
