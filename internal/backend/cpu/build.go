package cpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/klauspost/cpuid/v2"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/gemm"
)

// Build implements backend.Backend.
func (b *Backend) Build(ctx context.Context, r backend.BuildRequest) ([]string, error) {
	builder := library.Builder{Generator: b.generator, Threads: b.Threads, CPUModel: cpuid.CPU.Family<<16 | cpuid.CPU.Model}
	// gemmtune_gemm passes no 16-bit call to the BLAS.
	builder.HasBLAS = func(k gemm.Kind) bool { return b.hasBLAS(k) && k.AType.Size() >= 4 }
	// Another reference leaves the version zero, and the library then takes no notice of it.
	_, _ = fmt.Sscanf(b.blas.Description, "OpenBLAS %d.%d.%d", &builder.OpenBLAS[0], &builder.OpenBLAS[1], &builder.OpenBLAS[2])
	return b.Merge(r, func(t native.Table[kernel.Plan]) (map[string][]byte, error) { return builder.Build(ctx, t) })
}

// Admit implements native.Hardware.
func (b *Backend) Admit(p gemm.Problem, region *gemm.Bounds, plan kernel.Plan) error {
	if reason := b.Refuse(p); reason != "" {
		return errors.New(reason)
	}
	if region != nil {
		return plan.CheckRegion(gemm.Region{Centre: p, Bounds: *region}, b.machine.ISA)
	}
	return plan.Check(p, b.machine.ISA)
}

// EntryKey implements backend.EntryKeyer.
func (b *Backend) EntryKey(p gemm.Problem) gemm.Problem { return library.Call(p) }

// SharedEntry implements backend.EntrySharer.
func (b *Backend) SharedEntry(p gemm.Problem) gemm.Problem { return library.Call(p) }
