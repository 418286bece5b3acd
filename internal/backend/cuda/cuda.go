// Package cuda is the back end for NVIDIA GPUs: it times configurations of cuBLASLt and kernels of its own against
// cuBLAS in a worker process, and builds the winners into a libgemmtune.so that takes a program's cuBLAS calls.
package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// Backend is the CUDA back end.
type Backend struct {
	native.Core[kernel.Plan]
	GPU      gpu.GPU
	system   gpu.System
	compiler cc.Compiler
	// sources are the kernels' files.
	sources *cc.Tree
	// warnedOfFamily has the configs that were said to name a family that is not searched.
	warnedOfFamily map[string]bool
}

// Open finds the compiler, the GPU and the libraries.
func Open(ctx context.Context, o backend.Options) (*Backend, error) {
	switch {
	case o.Reference == backend.NoReference:
		return nil, fault.Input("the cuda back end always compares with cuBLAS; drop --reference, or name a libcublas.so")
	case o.Threads != 0 || o.ISA != "":
		o.Log.Warnf("--threads and --isa have no effect on the cuda back end; add --backend cpu to tune the CPU")
	}
	compiler, err := cc.Find(ctx, cmp.Or(o.Cache, o.Work.Cache()))
	if err != nil {
		return nil, err
	}
	b := &Backend{compiler: compiler, sources: kernel.Sources, warnedOfFamily: map[string]bool{}}
	b.Core = native.Core[kernel.Plan]{Options: o, Hardware: b, Space: configs.CUDASpace, ParseSpace: kernel.Parse, SameAlignment: true}
	b.SearchSpace, b.Forbid = b.searchSpace, b.forbid
	err = b.probe(ctx)
	if missing := new(gpu.MissingError); errors.As(err, &missing) && missing.Part == "cublas" && o.Reference != "" {
		return nil, fault.Input("--reference %s is no cuBLAS (%s); name a libcublas.so, or add --backend cpu for a CPU's BLAS", o.Reference, missing.Cause)
	} else if err != nil {
		return nil, err
	}
	b.GPU, err = gpu.Pick(b.system.GPUs, o.Device)
	return b, err
}

// probe takes the cuBLAS that --reference names, else the recorded program's, else the system's.
func (b *Backend) probe(ctx context.Context) (err error) {
	programs, whyNot := b.Origin.BLAS, backend.NotRecordedHere
	if b.Origin.Backend != "cuda" {
		programs = ""
	}
	if b.Reference != "" {
		whyNot = backend.AnotherNamed
	} else if programs != "" && b.Origin.Vouched() {
		if b.system, err = gpu.Probe(ctx, b.compiler, programs); err == nil {
			return nil
		}
		whyNot = "it does not load outside the program"
	}
	b.system, err = gpu.Probe(ctx, b.compiler, b.Reference)
	if err == nil && programs != "" && b.system.CuBLAS.Path != programs {
		b.Doubt(backend.NotProgramsLibrary(programs, b.system.CuBLAS.Path, whyNot))
	}
	return err
}

// Machine implements backend.Backend.
func (b *Backend) Machine() backend.Machine {
	s, v := b.system, b.system.CuBLAS.Version
	return backend.Machine{
		Device:    b.GPU.Name,
		Reference: fmt.Sprintf("cuBLAS %d.%d.%d", v/10000, v/100%100, v%100),
		Timing:    worker.Timing,
		Doubts:    b.Doubts,
		Facts: []backend.Fact{
			{Name: "multiprocessors", Value: fmt.Sprintf("%d of compute capability %d.%d", b.GPU.Processors, b.GPU.Capability/10, b.GPU.Capability%10)},
			{Name: "driver", Value: fmt.Sprintf("%s, for CUDA %s", s.Driver.FileVersion(), s.Driver.Release())},
			{Name: "NVRTC", Value: s.NVRTC.Release()},
		},
	}
}

// Target implements native.Hardware.
func (b *Backend) Target() native.Target {
	m := b.Machine()
	return native.Target{Schedule: "cuda", Architecture: fmt.Sprint("sm_", b.GPU.Capability), Conditions: []string{m.Device, "reference: " + m.Reference}}
}

// Refuse implements backend.Backend.
func (b *Backend) Refuse(p gemm.Problem) string {
	rest := p
	if p.AType.Float8() {
		if b.GPU.Capability < kernel.Float8Capability {
			return "8-bit floats need a GPU of compute capability 8.9 or later"
		}
		rest.Scales, rest.RowScales, rest.FastAccumulation = "", false, false // kernel.Refuse judges these.
	}
	return cmp.Or(kernel.Refuse(p), native.Uncheckable(rest))
}

// Fit implements native.Hardware.
func (b *Backend) Fit(j gemm.Job, c search.Candidate) (kernel.Plan, error) {
	return kernel.Guide{GPU: b.GPU, Problem: j.Problem}.Fit(c)
}

// Admit implements native.Hardware.
func (b *Backend) Admit(p gemm.Problem, region *gemm.Bounds, plan kernel.Plan) error {
	if reason := b.Refuse(p); reason != "" {
		return errors.New(reason)
	}
	if region != nil {
		return plan.CheckRegion(gemm.Region{Centre: p, Bounds: *region}, b.GPU)
	}
	return plan.Check(p, b.GPU)
}

func (b *Backend) generator(ctx context.Context) (kernel.Generator, error) {
	g, err := kernel.NewGenerator(ctx, b.compiler, b.system.NVRTC, b.GPU)
	g.Sources = b.sources
	return g, err
}

// Session builds a worker, which the caller must close.
func (b *Backend) Session(ctx context.Context) (*worker.Session, error) {
	g, err := b.generator(ctx)
	if err != nil {
		return nil, err
	}
	return worker.NewSession(ctx, worker.Setup{
		Compiler: b.compiler, Generator: g, CuBLAS: b.system.CuBLAS.Path, Library: b.LibraryPath(), Initialization: b.Initialization,
	})
}

// Tune implements backend.Backend.
func (b *Backend) Tune(ctx context.Context, r backend.TuneRequest) (backend.Tuning, error) {
	session, err := b.Session(ctx)
	if err != nil {
		return backend.Tuning{}, err
	}
	defer session.Close()
	builds := newBuilds(ctx, session.Generator)
	defer builds.close()
	tuning, err := b.Search(ctx, r, func([]gemm.Problem) (tuner.Device, error) { return device{b.GPU, session, builds}, session.Start(ctx) })
	if err != nil {
		return tuning, err
	}
	return tuning, b.dropRefused(ctx, session, tuning)
}

// Build implements backend.Backend.
func (b *Backend) Build(ctx context.Context, r backend.BuildRequest) ([]string, error) {
	g, err := b.generator(ctx)
	if err != nil {
		return nil, err
	}
	return b.Merge(r, func(t library.Table) (map[string][]byte, error) {
		return library.Builder{Compiler: b.compiler, Generator: g, CuBLAS: b.system.CuBLAS.Version}.Build(ctx, t)
	})
}

// Close implements backend.Backend. Each worker ends with its stage, so none is left.
func (b *Backend) Close() error { return nil }
