package bench

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu"
	"gemmtune/internal/backend/cpu/kernel"
	cpuworker "gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/command/bench/worker"
	"gemmtune/internal/gemm"
)

// defaultSolution is the version of the reference where the BLAS lacks a type.
const defaultSolution = "gemmtune's default solution"

func (s settings) openCPU(ctx context.Context, m *machine, cases []blas.Case) error {
	if s.Roundtrip || s.Device != "" {
		return fault.Input("--roundtrip and --device are for a GPU, and the sweep is on the cpu back end; drop them, or use --backend cuda")
	}
	o := backend.Options{Log: s.log, Cache: s.Cache, Threads: s.Threads, Reference: backend.NoReference}
	for _, l := range m.libraries {
		if o.Origin.BLAS == "" {
			o.Origin = l.recorded
		}
		if l.vendor == "" {
			o.Reference = ""
		}
	}
	b, err := cpu.Open(ctx, o)
	if err != nil {
		return err
	}
	compiler, err := cc.Find(ctx, s.Cache)
	if err != nil {
		return err
	}
	m.device, m.threads = b.Machine().Device, b.Threads
	for _, l := range m.libraries {
		if err := s.openBLAS(ctx, b, compiler, l, cases); err != nil {
			return err
		}
	}
	if m.refuse, err = hostMemory(ctx, len(m.libraries)); err != nil {
		return err
	}
	peaks := map[gemm.DType]float64{}
	accumulator := func(c blas.Case) gemm.DType { return blas.Real(c.Kind().ComputeType) }
	m.peak = func(c blas.Case) float64 { return peaks[accumulator(c)] }
	for _, c := range cases {
		if t := accumulator(c); peaks[t] == 0 && s.Mode != modeVerify && err == nil {
			peaks[t], err = s.cpuPeak(ctx, b, t)
		}
	}
	return err
}

// cpuPeak is measured, unless there is a clock. Then a core is taken to start two vector multiply-adds a cycle.
func (s settings) cpuPeak(ctx context.Context, b *cpu.Backend, t gemm.DType) (float64, error) {
	if s.Clock == 0 {
		return b.Peak(ctx, t)
	}
	isa, err := kernel.FindISA("")
	lanes := float64(isa.VectorBits) / float64(8*t.Size())
	return 2 * 2 * lanes * float64(b.Threads) * s.Clock / 1e3, err
}

func (s settings) openBLAS(ctx context.Context, b *cpu.Backend, compiler cc.Compiler, l *library, cases []blas.Case) (err error) {
	vendor, why := b.BLAS(), ""
	if l.vendor == backend.NoReference {
		vendor = cpuworker.BLAS{}
	} else if l.vendor != "" {
		if vendor, why, err = cpuworker.FindBLAS(ctx, compiler, []string{l.vendor}); err != nil {
			return err
		} else if vendor.Name == "" {
			return fault.Input("--library %s: %s is no BLAS (%s); name a shared library such as libopenblas.so.0, or a work folder", l.name, l.vendor, why)
		}
	}
	setup := s.workerSetup(l, vendor.Name, cmp.Or(vendor.Description, "no BLAS"))
	setup.Threads, setup.Settings = b.Threads, vendor.Settings
	if l.runner, err = worker.New(ctx, compiler, setup); err != nil {
		return err
	}
	// As in a report, the reference is our default solution where the BLAS lacks a type of gemm.
	lacks := func(c blas.Case) bool {
		return c.Routine == blas.GEMM && !c.Type.Complex() && (vendor.Name == "" || c.Type.Size() == 2)
	}
	var types []gemm.DType
	for _, c := range cases {
		if lacks(c) && !slices.Contains(types, c.Type) {
			types = append(types, c.Type)
		}
	}
	if l.name != "reference" || types == nil {
		return nil
	}
	l.stand = &library{name: l.name, version: defaultSolution, takes: lacks}
	if setup.Front, err = b.DefaultLibrary(ctx, types); err != nil {
		return err
	}
	l.stand.runner, err = worker.New(ctx, compiler, setup)
	return err
}

// workerSetup puts a tuned library in front of the vendor's, and notes what answers.
func (s settings) workerSetup(l *library, vendor, version string) worker.Setup {
	setup := worker.Setup{Vendor: vendor, Transfer: s.transfer, Folder: s.WorkspaceDir, Limit: s.Timeout}
	if l.version = version; l.tuned != "" {
		setup.Front, l.version = filepath.Join(l.tuned, shim.LibraryFile), shim.LibraryFile+" over "+version
	}
	return setup
}

// hostMemory refuses the cases that so many workers cannot hold at once.
func hostMemory(ctx context.Context, workers int) (func(blas.Case) string, error) {
	room, err := cpu.Memory(ctx)
	return func(c blas.Case) string {
		if need := worker.HostBytes(c, workers); need > room {
			return fmt.Sprintf("too big for the memory: it needs %s", humanize.SIWithDigits(need, 1, "B"))
		}
		return ""
	}, err
}
