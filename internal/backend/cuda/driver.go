package cuda

import (
	"context"
	"errors"
	"fmt"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/base/cc"
)

// Driver is the back end's entry in the registry.
type Driver struct{}

// Name implements backend.Driver.
func (Driver) Name() string { return "cuda" }

// Open implements backend.Driver.
func (Driver) Open(ctx context.Context, o backend.Options) (backend.Backend, error) {
	return Open(ctx, o)
}

// RecorderHooks implements backend.Preloaded.
func (Driver) RecorderHooks() []cc.Unit { return library.RecorderHooks() }

// probeSystem finds the GPUs and the system's libraries. With an error, it gives what it found before that.
func probeSystem(ctx context.Context, cache string) (gpu.System, error) {
	compiler, err := cc.Find(ctx, cache)
	if err != nil {
		return gpu.System{}, err
	}
	return gpu.Probe(ctx, compiler, "")
}

// Detect implements backend.Driver.
func (Driver) Detect(ctx context.Context) (usable bool, reason string) {
	const found = "this machine has an NVIDIA GPU"
	_, err := probeSystem(ctx, "")
	if err == nil {
		return true, found
	}
	if missing := new(gpu.MissingError); errors.As(err, &missing) && missing.Part != "driver" && missing.Part != "device" {
		return false, found + ", but " + missing.Error()
	}
	return false, ""
}

// Survey implements backend.Driver.
func (Driver) Survey(ctx context.Context, scratch string) (backend.Survey, error) {
	system, err := probeSystem(ctx, scratch)
	s := backend.Survey{Ready: err == nil}
	if err != nil {
		s.Missing = []string{err.Error()}
	}
	for _, found := range []backend.Fact{
		{Name: "driver", Value: system.Driver.Path}, {Name: "cuBLAS", Value: system.CuBLAS.Path}, {Name: "NVRTC", Value: system.NVRTC.Path},
	} {
		if found.Value != "" {
			s.Found = append(s.Found, found)
		}
	}
	for _, g := range system.GPUs {
		s.GPUs = append(s.GPUs, backend.GPU{
			Index: g.Index, Name: g.Name, InstructionSet: fmt.Sprint("sm_", g.Capability), ComputeUnits: g.Processors,
			MHz: int(g.Hz / 1e6), L2: g.L2, Memory: g.Memory, PCIAddress: g.Bus, Peers: g.Peers,
		})
	}
	return s, nil
}
