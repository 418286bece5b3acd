package rocm

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/driver"
	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// refuseCPUOptions refuses the options that neither method has.
func refuseCPUOptions(o backend.Options) error {
	switch {
	case o.Reference != "" || o.ISA != "":
		return fault.Input("--reference and --isa belong to the cpu back end; on rocm the reference is the rocBLAS that --rocblas-bench loads")
	case len(o.Vary) > 0:
		return fault.Input("--vary belongs to the cpu back end; on rocm only the log's sizes are tuned, so drop the flag")
	}
	return nil
}

// checkOptions refuses what is wrong whatever the machine has.
func (b *Backend) checkOptions() error {
	o := b.ROCm
	switch {
	case o.RK && b.DataType != "" && b.DataType != gemm.F32:
		return fault.Input("--rk is for sgemm only, and --data-type is %s; drop one of the two", b.DataType)
	case o.TensileClient != "" && child.First(o.TensileClient) == "":
		return fault.Input("--tensile-client: %s is not a program; name a tensile_client, or drop the flag to have one built", o.TensileClient)
	case o.CommitBranch == "":
		return nil
	case b.Base != "":
		return fault.Input("--commit-branch commits changes to rocBLAS's own logic, so it cannot go with --base; drop one of the two")
	}
	return checkout.CheckBranch(o.CommitBranch)
}

// Check implements backend.Checker.
func (b *Backend) Check(_ context.Context, stage string) error {
	switch stage {
	case "provision":
		if b.ROCm.MFMA && (b.generator.Source || len(b.gpu.Matrix) == 0) {
			return fault.Input("--mfma asks for matrix instructions, and %s has none; drop the option", b.generator.Library())
		}
		return b.checkSources(false)
	case "tune":
		err := b.checkReady()
		if err != nil && b.DryRun {
			b.Log.Warnf("a real run would stop before it tunes: %s", err)
			return nil
		}
		return err
	case "analyze":
		if _, ours := checkout.ReadRecord(b.Work.RocBLAS()); b.ROCm.CommitBranch != "" && b.sources.rocBLAS != "" && !ours {
			return fault.Input("--commit-branch: %s was not cloned by gemmtune, so it is never changed; move it away", b.Work.RocBLAS())
		}
	}
	return nil
}

func (b *Backend) features() []driver.Feature {
	var features []driver.Feature
	if b.ROCm.Client == "old" || b.ROCm.Client == "both" {
		features = append(features, driver.OldClient)
	}
	if b.ROCm.TileAware {
		features = append(features, driver.TileAware)
	}
	if b.ROCm.RK {
		features = append(features, driver.ReplacementKernels)
	}
	return features
}

// checkSources refuses checkouts that cannot do what was asked. Until they are final, it looks only at the user's:
// a clone may yet be replaced.
func (b *Backend) checkSources(final bool) error {
	o, s := b.ROCm, b.sources
	var faults []error
	if s.tensile != nil && (final || o.TensilePath != "" || s.bundled && o.RocBLASPath != "") {
		for _, f := range b.features() {
			faults = append(faults, s.tensile.Need(f))
		}
		faults = append(faults, s.tensile.NeedArchitecture(b.gpu.GFX))
	}
	if b.Base != "" || s.rocBLAS != "" && (final || o.RocBLASPath != "") {
		_, err := b.base()
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// checkReady says all that tuning lacks, at once.
func (b *Backend) checkReady() error {
	faults := []error{b.gpu.Absent, b.noBench, driver.CheckPath("the work folder", b.Work.Path()), driver.CheckPath("the client", b.ROCm.TensileClient)}
	if b.noBench != nil {
		return errors.Join(faults...)
	}
	cloning := b.wantRocBLAS() != nil
	if b.sources.rocBLAS == "" && !cloning && b.Base == "" {
		faults = append(faults, fault.Input("%s does not tell which rocBLAS it was built from; give --rocblas-ref or --rocblas-path", b.bench.Path))
	}
	if b.sources.tensile == nil && !cloning && b.wantTensile() == nil {
		faults = append(faults, fault.Input("%s does not tell which Tensile it was built with; give --tensile-ref or --tensile-path", b.bench.Path))
	}
	return errors.Join(faults...)
}

// announce says what is being tuned for, and what about it is in doubt.
func (b *Backend) announce() {
	g, s := b.gpu, b.sources
	b.Log.Printf("provision: tuning for %s", g.GPU)
	if g.CUs == 0 && !b.generator.Source {
		b.Log.Warnf("the number of compute units is unknown, so tuned sizes go to the generic logic, which logic for a count hides on " +
			"a GPU of that count, and no efficiency can be worked out; give --cu-count")
	}
	if g.MHz == 0 && b.noBench == nil {
		b.Log.Warnf("the GPU's clock is unknown, so no efficiency can be worked out, and merge will stop if rocBLAS's logic holds it; give --sclk")
	}
	if s.tensile == nil {
		for _, f := range b.features() {
			b.Log.Warnf("%s is no longer supported since Tensile %s, so these configs need an older one", f.Flag, f.Since())
		}
	}
	for _, c := range [][3]string{{"rocBLAS", s.rocBLASCommit, b.bench.BuildCommit()}, {"Tensile", s.tensileCommit, b.bench.TensileCommit}} {
		if c[1] != "" && !strings.HasPrefix(c[1], c[2]) && (c[0] != "Tensile" || !s.bundled) {
			b.Log.Warnf("%s is at %.12s, but rocblas-bench was built from %.12s; a library from other versions may not load", c[0], c[1], c[2])
		}
	}
}

// base is the logic to merge into: that of --base, or else rocBLAS's.
func (b *Backend) base() (library.Base, error) {
	dir := filepath.Join(b.sources.rocBLAS, library.LogicFolder)
	if b.Base != "" {
		dir = b.Base
		if _, err := os.Stat(layout.Work(dir).State()); err == nil {
			dir = library.FinalLogicDir(layout.Work(dir), b.gpu.GPU)
		}
	} else if b.sources.rocBLAS == "" {
		return library.Base{}, fault.Input("there is no rocBLAS to merge into; give --rocblas-ref or --rocblas-path")
	}
	if rel, err := filepath.Rel(b.Work.Path("library"), dir); err == nil && filepath.IsLocal(rel) {
		return library.Base{}, fault.Input("--base names this run's own library, which merge replaces; copy it elsewhere first")
	}
	base, err := library.FindBase(dir, b.gpu.GPU)
	return base, cmp.Or(err, base.Need(b.generator.Library()))
}
