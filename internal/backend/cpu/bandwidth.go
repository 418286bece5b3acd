package cpu

import (
	"context"

	"github.com/klauspost/cpuid/v2"

	"gemmtune/internal/backend/native/transfer"
)

// Bandwidth implements backend.BandwidthMeter, on as many threads as the kernels have.
func (b *Backend) Bandwidth(ctx context.Context) (float64, error) {
	return transfer.ReadRate(ctx, b.generator.Compiler, b.Threads, transfer.GPUSupport{}, transfer.Host, transfer.Size(cpuid.CPU.Cache.L3))
}
