// Package cpu is the back end that needs only a C compiler: it generates kernels, times them against the system's
// BLAS in a worker process, and links the winners into libgemmtune.so.
package cpu

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/backend/cpu/space"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/own"
	"gemmtune/internal/cc"
	"gemmtune/internal/fault"
	"gemmtune/internal/gemm"
)

// systemBLAS lists the names that the system's BLAS goes by. The tuned ones come first, so that a slow
// libblas beside them cannot flatter the result.
var systemBLAS = []string{"libopenblas.so.0", "libopenblas.so", "libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so", "libflexiblas.so.3", "libblis.so.4", "libblas.so.3"}

// ownReference stands where there is no BLAS.
const ownReference = "gemmtune's default solution"

// Backend is the CPU back end.
type Backend struct {
	own.Core[kernel.Plan]
	generator kernel.Generator
	machine   space.Machine
	// blas is zero where there is none.
	blas worker.BLAS
	// command runs the worker, once it is built; peaks are in GFLOP/s, by accumulator.
	command []string
	peaks   map[gemm.DType]float64
}

// Open finds the compiler, the instruction set and the reference.
func Open(ctx context.Context, o backend.Options) (*Backend, error) {
	compiler, err := cc.Find(ctx, cmp.Or(o.Cache, o.Work.Cache()))
	if err != nil {
		return nil, err
	}
	isa, err := kernel.FindISA(o.ISA)
	if err != nil {
		return nil, err
	}
	// GOMAXPROCS heeds both the affinity mask and a container's CPU limit.
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	if o.Threads > runtime.NumCPU() {
		o.Log.Warnf("--threads is %d, but this process has %d cores, so both sides use %[2]d", o.Threads, runtime.NumCPU())
		o.Threads = runtime.NumCPU()
	}
	// Where the CPU does not tell, as on arm64, a common size will do: it only steers the first guesses.
	l2 := cmp.Or(max(0, cpuid.CPU.Cache.L2), 1<<20)
	b := &Backend{
		generator: kernel.Generator{Compiler: compiler, ISA: isa},
		machine:   space.Machine{ISA: isa, Threads: o.Threads, L2: l2}, peaks: map[gemm.DType]float64{},
	}
	b.Core = own.Core[kernel.Plan]{Options: o, Hardware: b, Space: configs.CPUSpace, ParseSpace: space.Parse, General: space.General, MachineFor: b.machineFor}
	return b, b.findReference(ctx)
}

func (b *Backend) findReference(ctx context.Context) (err error) {
	names, why := systemBLAS, ""
	switch {
	case b.Reference == backend.NoReference:
		return nil
	case b.Reference != "":
		names = []string{b.Reference}
	case b.Origin.BLAS != "" && b.Origin.Vouched():
		names = append([]string{b.Origin.BLAS}, names...)
	}
	b.blas, why, err = worker.FindBLAS(ctx, b.generator.Compiler, names)
	if err == nil && b.Reference == "" && b.Origin.BLAS != "" && b.blas.Name != b.Origin.BLAS {
		b.Log.Warnf("the program's own BLAS is not the reference, since it was not recorded here or does not load alone; the log names %q for --reference", b.Origin.BLAS)
	}
	if err != nil || b.blas.Name != "" {
		return err
	}
	if b.Reference != "" {
		return fault.Input("--reference %s is no BLAS: %s; name a shared library such as libopenblas.so.0", b.Reference, why)
	}
	b.Log.Warnf("no system BLAS was found, so the reference is %s; install one (libopenblas0-pthread on Debian) or give --reference", ownReference)
	return nil
}

// hasBLAS reports whether the reference for a kind is the vendor's.
func (b *Backend) hasBLAS(k gemm.Kind) bool { return b.blas.Name != "" && k.AType.Size() >= 4 }

// Machine implements backend.Backend.
func (b *Backend) Machine() backend.Machine {
	return backend.Machine{
		Device:    cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH+" CPU"),
		Reference: cmp.Or(b.blas.Description, ownReference),
		Facts: []backend.Fact{
			{Name: "CPU model", Value: fmt.Sprintf("family %d, model %d", cpuid.CPU.Family, cpuid.CPU.Model)},
			{Name: "instruction set", Value: b.machine.ISA.Name},
			{Name: "threads", Value: strconv.Itoa(b.Threads)},
			{Name: "compiler", Value: b.generator.Compiler.Version},
		},
	}
}

// machineFor leaves out a BLAS that lacks the kind, so that a new one does not make those results stale.
func (b *Backend) machineFor(k gemm.Kind) backend.Machine {
	m := b.Machine()
	if !b.hasBLAS(k) {
		m.Reference = ownReference
	}
	return m
}

// Target implements own.Hardware.
func (b *Backend) Target() own.Target {
	m := b.Machine()
	return own.Target{
		Schedule: "cpu", Architecture: library.Architecture(b.machine.ISA),
		Conditions: []string{m.Device, fmt.Sprint("threads: ", b.Threads), "reference: " + m.Reference},
	}
}

// Refuse implements backend.Backend.
func (b *Backend) Refuse(p gemm.Problem) string {
	switch reason := kernel.Unsupported(p.Kind); {
	case reason != "":
		return reason
	case p.Epilogue != "":
		return "the CPU back end has no epilogues"
	}
	return own.Uncheckable(p)
}

// Close implements backend.Backend. Each worker ends with its problem, so none is left.
func (b *Backend) Close() error { return nil }
