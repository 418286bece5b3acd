package cpu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/base/fault"
)

// systemBLAS lists the names that the system's BLAS goes by. The tuned ones come first, so that a slow
// libblas beside them cannot flatter the result.
var systemBLAS = []string{"libopenblas.so.0", "libopenblas.so", "libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so", "libflexiblas.so.3", "libblis.so.4", "libblas.so.3"}

// findReference takes the BLAS that --reference names, else the recorded program's, else the system's.
func (b *Backend) findReference(ctx context.Context) error {
	programs, whyNot, err := b.programsBLAS(ctx)
	if err != nil {
		return err
	}
	if b.Reference == "" && programs.Name != "" {
		b.blas = programs
	} else if b.blas, err = b.otherBLAS(ctx); err != nil {
		return err
	}
	if b.Reference != "" {
		whyNot = backend.AnotherNamed
	}
	isPrograms := b.blas.Name != "" && (b.blas.Description == programs.Description || b.blas.Name == b.Origin.BLAS)
	if b.Origin.Backend == "cpu" && b.Origin.BLAS != "" && !isPrograms {
		b.Doubt(backend.NotProgramsLibrary(b.Origin.BLAS, cmp.Or(b.blas.Description, backend.DefaultSolution), whyNot))
	}
	return b.checkKernels()
}

// programsBLAS loads the BLAS of a recorded log as the program did. Where it cannot, it says why.
func (b *Backend) programsBLAS(ctx context.Context) (blas worker.BLAS, whyNot string, err error) {
	o := b.Origin
	if o.Backend != "cpu" || !o.Vouched() {
		return blas, backend.NotRecordedHere, nil
	}
	ways := [][]string{o.Variables}
	// Libraries that define each other's symbols load only together.
	if files := append([]string{o.BLAS}, o.Needs...); len(o.Needs) > 0 && !strings.ContainsAny(strings.Join(files, ""), " :") {
		ways = slices.Insert(ways, 0, append(slices.Clone(o.Variables), "LD_PRELOAD="+strings.Join(files, ":")))
	}
	for _, settings := range ways {
		blas, whyNot, err = worker.FindBLAS(ctx, b.generator.Compiler, []string{o.BLAS}, settings...)
		if err != nil || blas.Name != "" {
			return blas, "", err
		}
	}
	return blas, "it does not load outside the program: " + whyNot, nil
}

func (b *Backend) otherBLAS(ctx context.Context) (worker.BLAS, error) {
	if b.Reference == backend.NoReference {
		return worker.BLAS{}, nil
	}
	names := nearestFirst(b.Origin.Product)
	if b.Reference != "" {
		names = []string{b.Reference}
	}
	blas, why, err := worker.FindBLAS(ctx, b.generator.Compiler, names)
	switch {
	case err != nil || blas.Name != "":
	case b.Reference != "":
		err = fault.Input("--reference %s is no BLAS: %s; name a shared library such as libopenblas.so.0", b.Reference, why)
	default:
		b.Log.Warnf("no system BLAS was found, so the reference is %s; install one (libopenblas0-pthread on Debian) or give --reference", backend.DefaultSolution)
	}
	return blas, err
}

// nearestFirst puts the system's builds of a product before the others.
func nearestFirst(product string) []string {
	var same, others []string
	for _, name := range systemBLAS {
		if product != "" && strings.HasPrefix(name, "lib"+strings.ToLower(product)) {
			same = append(same, name)
		} else {
			others = append(others, name)
		}
	}
	return append(same, others...)
}

// lesserKernels is an item of configs/cpu/blas.yaml.
type lesserKernels struct {
	Product string   `yaml:"product"`
	ISA     string   `yaml:"isa"`
	Kernels []string `yaml:"kernels"`
	Remedy  string   `yaml:"remedy"`
}

// checkKernels doubts a reference that does not use this CPU's best instructions, since any gain over it is too easy.
func (b *Backend) checkKernels() error {
	var table []lesserKernels
	if err := yaml.Unmarshal(configs.CPULesserKernels, &table); err != nil {
		return err
	}
	best, err := kernel.FindISA("")
	if err != nil {
		return err
	}
	isRun := func(name string) bool { return strings.EqualFold(name, b.blas.Kernels) }
	for _, row := range table {
		if row.ISA != best.Name || !strings.HasPrefix(b.blas.Description, row.Product) || !slices.ContainsFunc(row.Kernels, isRun) {
			continue
		}
		b.Doubt(fmt.Sprintf("The reference runs its %s kernels, which are for a lesser CPU than this one with %s; %s, and record and tune again.",
			b.blas.Kernels, strings.ToUpper(best.Name), row.Remedy))
	}
	return nil
}
