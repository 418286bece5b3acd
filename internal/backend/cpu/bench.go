package cpu

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native/harness"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/gemm/blas"
)

// VendorName implements backend.Benchmarker.
func (Driver) VendorName() string { return "blas" }

// OwnsLibrary implements backend.Benchmarker. A BLAS may have any name.
func (Driver) OwnsLibrary(string) (bool, error) { return true, nil }

// OpenBench implements backend.Benchmarker.
func (Driver) OpenBench(ctx context.Context, o backend.BenchOptions) (m backend.BenchMachine, err error) {
	if o.HostMemory != "" || o.Device != "" {
		return m, fault.Input("--roundtrip and --device are for a GPU, and the sweep is on the cpu back end; drop them, or use --backend cuda")
	}
	options := backend.Options{Log: o.Log, Cache: o.Cache, Threads: o.Threads, Reference: backend.NoReference}
	for _, l := range o.Libraries {
		if options.Origin.BLAS == "" {
			options.Origin = l.Origin
		}
		if l.Vendor == "" {
			options.Reference = ""
		}
	}
	b, err := Open(ctx, options)
	if err != nil {
		return m, err
	}
	d, err := b.device(ctx, nil)
	if err != nil {
		return m, err
	}
	m = backend.BenchMachine{Device: b.Machine().Device, Threads: b.Threads}
	for _, l := range o.Libraries {
		library, err := d.openLibrary(ctx, o, l)
		if err != nil {
			return m, err
		}
		m.Libraries = append(m.Libraries, library)
	}
	m.Peak = func(c blas.Case) float64 { return b.peaks[accumulator(c.Type)] }
	for _, c := range o.Cases {
		if t := accumulator(c.Type); o.Timed && b.peaks[t] == 0 {
			if b.peaks[t], err = d.peakAt(ctx, t, o.Clock); err != nil {
				return m, err
			}
		}
	}
	m.Refuse, err = harness.RefuseTooBig(ctx, o, func(c blas.Case) float64 { return worker.CaseBytes(c, o.CheckTerms) })
	return m, err
}

// peakAt is measured, unless there is a clock. Then a core is taken to start two vector multiply-adds a cycle.
func (d device) peakAt(ctx context.Context, t gemm.DType, mhz float64) (float64, error) {
	if mhz == 0 {
		return d.peak(ctx, t)
	}
	isa, err := kernel.FindISA("")
	lanes := float64(isa.VectorBits) / float64(8*t.Size())
	return 2 * 2 * lanes * float64(d.Threads) * mhz / 1e3, err
}

func (d device) findVendor(ctx context.Context, l backend.BenchLibrary) (worker.BLAS, error) {
	switch l.Vendor {
	case "":
		return d.blas, nil
	case backend.NoReference:
		return worker.BLAS{}, nil
	}
	vendor, why, err := worker.FindBLAS(ctx, d.generator.Compiler, []string{l.Vendor})
	if err == nil && vendor.Name == "" {
		err = fault.Input("--library %s: %s is no BLAS (%s); name a shared library such as libopenblas.so.0, or a work folder", l.Name, l.Vendor, why)
	}
	return vendor, err
}

func (d device) openLibrary(ctx context.Context, o backend.BenchOptions, l backend.BenchLibrary) (open backend.OpenLibrary, err error) {
	vendor, err := d.findVendor(ctx, l)
	if err != nil {
		return open, err
	}
	setup := worker.Setup{Command: d.command, BLAS: vendor.Name, Settings: vendor.Settings, Threads: d.Threads}
	setup.Library, open.Version = harness.TunedLibrary(l, cmp.Or(vendor.Description, "no BLAS"))
	// As in a report, the reference is our default solution where the BLAS lacks a type of gemm.
	usesDefault := func(c blas.Case) bool {
		return l.IsReference && worker.IsNativeGEMM(c) && (vendor.Name == "" || !blas.IsStandard(c.Type))
	}
	var types []gemm.DType
	for _, c := range o.Cases {
		if usesDefault(c) && !slices.Contains(types, c.Type) {
			types = append(types, c.Type)
		}
	}
	if types != nil {
		open.UsesDefault = usesDefault
		setup.Library, err = d.defaultLibrary(ctx, types)
	}
	open.CaseRunner = worker.NewRunner(setup, o, func(c blas.Case) bool { return l.Tuned != "" || usesDefault(c) })
	return open, err
}

// defaultLibrary builds a library that runs the default solution for some types, and returns its path.
func (b *Backend) defaultLibrary(ctx context.Context, types []gemm.DType) (string, error) {
	table, units := shim.Table{Features: b.machine.ISA.Checks}, map[string]cc.Unit{}
	for _, t := range types {
		for _, op := range []gemm.Op{gemm.NoTrans, gemm.Trans} {
			kind := gemm.Kind{AType: t, TransB: op}
			code := b.generator.GenerateDefault(kind, b.Threads)
			table.Defaults = append(table.Defaults, shim.Default{Kind: kind, Plan: code.Plan})
			maps.Copy(units, code.Units)
		}
	}
	var sorted []cc.Unit
	for _, symbol := range slices.Sorted(maps.Keys(units)) {
		sorted = append(sorted, units[symbol])
	}
	objects, err := b.generator.Compiler.Objects(ctx, sorted)
	if err != nil {
		return "", err
	}
	return shim.Build(ctx, b.generator.Compiler, table, objects)
}
