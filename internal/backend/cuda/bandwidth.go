package cuda

import (
	"context"
	"embed"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/launch"
	"gemmtune/internal/backend/native/transfer"
	"gemmtune/internal/base/cc"
)

//go:embed c/transfer_cuda.c
var transferFile embed.FS

func transferUnits() []cc.Unit {
	sources := launch.Sources.With(transfer.Sources).With(cc.Embedded(transferFile))
	return launch.Units(sources, "transfer_cuda.c", "launch.c", "wgmma.c", "describe.c", "find.c")
}

// TransferGPUs gives the GPUs for `gemmtune bandwidth`. Copies need only the driver, so it fails only without a GPU.
func (Driver) TransferGPUs(ctx context.Context, compiler cc.Compiler) (transfer.GPUs, error) {
	system, missing := gpu.Probe(ctx, compiler, "")
	if len(system.GPUs) == 0 {
		return transfer.GPUs{}, missing
	}
	gpus := transfer.GPUs{Support: func(ctx context.Context, withKernels bool) (transfer.GPUSupport, error) {
		if !withKernels {
			return transfer.GPUSupport{Units: transferUnits()}, nil
		} else if missing != nil {
			return transfer.GPUSupport{}, missing
		}
		kernels, err := kernel.StreamKernels(ctx, compiler, system)
		return transfer.GPUSupport{Units: transferUnits(), Kernels: kernels}, err
	}}
	for _, g := range system.GPUs {
		gpus.Names = append(gpus.Names, g.Name)
		gpus.Cache = max(gpus.Cache, g.L2)
	}
	return gpus, nil
}

// Bandwidth implements backend.BandwidthMeter.
func (b *Backend) Bandwidth(ctx context.Context) (float64, error) {
	kernels, err := kernel.StreamKernels(ctx, b.compiler, b.system)
	if err != nil {
		return 0, err
	}
	bytes := min(transfer.Size(4*b.GPU.L2), 1024*int64(b.GPU.L2))
	return transfer.ReadRate(ctx, b.compiler, 1, transfer.GPUSupport{Units: transferUnits(), Kernels: kernels}, b.GPU.Index+1, bytes)
}
