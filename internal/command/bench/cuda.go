package bench

import (
	"context"
	"errors"
	"fmt"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/command/bench/worker"
)

func (s settings) openCUDA(ctx context.Context, m *machine) error {
	compiler, err := cc.Find(ctx, s.Cache)
	if err != nil {
		return err
	}
	var g gpu.GPU
	systems := map[string]gpu.System{}
	for _, l := range m.libraries {
		system, known := systems[l.vendor]
		if !known {
			system, err = gpu.Probe(ctx, compiler, l.vendor)
		}
		if missing := new(gpu.MissingError); errors.As(err, &missing) && missing.Part == "cublas" && l.vendor != "" {
			return fault.Input("--library %s: %s is no cuBLAS (%s); name a libcublas.so", l.name, l.vendor, missing.Cause)
		} else if err != nil {
			return err
		}
		systems[l.vendor] = system
		if g, err = gpu.Pick(system.GPUs, s.Device); err != nil {
			return err
		}
		v := system.CuBLAS.Version
		setup := s.workerSetup(l, system.CuBLAS.Path, fmt.Sprintf("cuBLAS %d.%d.%d", v/10000, v/100%100, v%100))
		setup.CUDA, setup.Device = true, g.Index
		if l.runner, err = worker.New(ctx, compiler, setup); err != nil {
			return err
		}
	}
	if s.Clock > 0 {
		g.Hz = 1e6 * s.Clock
	}
	m.device = g.Name
	m.peak = func(c blas.Case) float64 {
		if flops, known := g.Peak(c.Kind()); known {
			return flops / 1e9
		}
		return 0
	}
	m.refuse, err = hostMemory(ctx, len(m.libraries))
	return err
}
