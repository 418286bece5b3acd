// Package cpu is the back end that needs only a C compiler: it generates kernels, times them against the system's
// BLAS in a worker process, and links the winners into libgemmtune.so.
package cpu

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/klauspost/cpuid/v2"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Backend is the CPU back end.
type Backend struct {
	native.Core[kernel.Plan]
	generator kernel.Generator
	machine   kernel.Machine
	// threadsGiven says that --threads holds for every problem.
	threadsGiven bool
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
	threadsGiven := o.Threads > 0
	o.Threads = runThreads(o)
	// Where the CPU does not tell, as on arm64, a common size will do: it only steers the first guesses.
	l2 := cmp.Or(max(0, cpuid.CPU.Cache.L2), 1<<20)
	b := &Backend{
		generator: kernel.Generator{Compiler: compiler, ISA: isa},
		machine:   kernel.Machine{ISA: isa, Threads: o.Threads, L2: l2}, peaks: map[gemm.DType]float64{},
		threadsGiven: threadsGiven,
	}
	b.Core = native.Core[kernel.Plan]{
		Options: o, Hardware: b, Space: configs.CPUSpace, ParseSpace: kernel.Parse, MachineFor: b.machineFor, SplitsSkinnyRegions: true,
	}
	return b, b.findReference(ctx)
}

// hasBLAS reports whether the reference for a kind is the vendor's.
func (b *Backend) hasBLAS(k gemm.Kind) bool { return b.blas.Has(k) }

// Machine implements backend.Backend.
func (b *Backend) Machine() backend.Machine {
	return backend.Machine{
		Device:    modelName(),
		Reference: cmp.Or(b.blas.Description, backend.DefaultSolution),
		Doubts:    b.Doubts,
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
		m.Reference = backend.DefaultSolution
	}
	return m
}

// Target implements native.Hardware.
func (b *Backend) Target() native.Target {
	m := b.Machine()
	return native.Target{
		Schedule: "cpu", Architecture: library.Architecture(b.machine.ISA),
		Conditions: []string{m.Device, fmt.Sprint("threads: ", b.Threads), "reference: " + m.Reference},
	}
}

// Refuse implements backend.Backend.
func (b *Backend) Refuse(p gemm.Problem) string {
	reason := cmp.Or(kernel.Refuse(p), native.Uncheckable(p))
	if reason == "" && !p.IsRealGEMM() && !b.hasBLAS(p.Kind) {
		return fmt.Sprintf("%s%s is tuned only against a BLAS that has it, and there is none", p.AType.Letter(), p.Routine.Info().Function)
	}
	return reason
}

// Close implements backend.Backend. Each worker ends with its problem, so none is left.
func (b *Backend) Close() error { return nil }
