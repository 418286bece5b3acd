package cuda

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
)

// VendorName implements backend.Benchmarker.
func (Driver) VendorName() string { return "cublas" }

// OwnsLibrary implements backend.Benchmarker.
func (d Driver) OwnsLibrary(path string) (bool, error) {
	return strings.Contains(filepath.Base(path), d.VendorName()), nil
}

// OpenBench implements backend.Benchmarker.
func (Driver) OpenBench(ctx context.Context, o backend.BenchOptions) (m backend.BenchMachine, err error) {
	compiler, err := cc.Find(ctx, o.Cache)
	if err != nil {
		return m, err
	}
	var g gpu.GPU
	byVendor := map[string]*Backend{}
	for _, l := range o.Libraries {
		if byVendor[l.Vendor] == nil {
			if byVendor[l.Vendor], err = openVendor(ctx, compiler, l, o.Device); err != nil {
				return m, err
			}
		}
		b := byVendor[l.Vendor]
		library, err := b.openLibrary(ctx, o, l)
		if err != nil {
			return m, err
		}
		m.Libraries = append(m.Libraries, library)
		g = b.GPU
	}
	if o.Clock > 0 {
		g.Hz = 1e6 * o.Clock
	}
	m.Device = g.Name
	m.Peak = func(c blas.Case) float64 { return peakGFlops(g, c.Kind()) }
	// A round trip keeps two sets on the host. Counting them always also turns away sizes that would overflow the worker's.
	m.Refuse, err = harness.RefuseTooBig(ctx, o, func(c blas.Case) float64 { return 2 * c.Bytes() })
	return m, err
}

func openVendor(ctx context.Context, compiler cc.Compiler, l backend.BenchLibrary, device string) (*Backend, error) {
	system, err := gpu.Probe(ctx, compiler, l.Vendor)
	if missing := new(gpu.MissingError); errors.As(err, &missing) && missing.Part == "cublas" && l.Vendor != "" {
		return nil, fault.Input("--library %s: %s is no cuBLAS (%s); name a libcublas.so", l.Name, l.Vendor, missing.Cause)
	} else if err != nil {
		return nil, err
	}
	g, err := gpu.Pick(system.GPUs, device)
	return &Backend{GPU: g, system: system, compiler: compiler, sources: kernel.Sources}, err
}

func (b *Backend) openLibrary(ctx context.Context, o backend.BenchOptions, l backend.BenchLibrary) (open backend.OpenLibrary, err error) {
	setup := worker.Setup{Compiler: b.compiler, CuBLAS: b.system.CuBLAS.Path, SaveDir: o.SaveDir}
	setup.Library, open.Version = harness.TunedLibrary(l, b.Machine().Reference)
	if setup.Generator, err = b.generator(ctx); err != nil {
		return open, err
	}
	session, err := worker.NewSession(ctx, setup)
	if err != nil {
		return open, err
	}
	open.CaseRunner = session.Runner(o, l.Tuned != "")
	return open, nil
}
