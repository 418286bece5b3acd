package rocm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/hipblasltbench"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/gemm"
)

// tensileVariables make a program use the Tensile library in a folder. On some GPUs rocBLAS would otherwise hand its
// GEMMs to hipBLASLt.
func tensileVariables(dir string) []string {
	return []string{"ROCBLAS_TENSILE_LIBPATH=" + dir, "ROCBLAS_USE_HIPBLASLT=0"}
}

// OpenLibrary implements backend.VendorLoaded.
func (Driver) OpenLibrary(dir string) (backend.VendorLibrary, error) {
	if set, err := override.Read(dir); !errors.Is(err, fs.ErrNotExist) {
		return backend.VendorLibrary{Variables: set.Variables(dir), EntryKey: set.EntryKey()}, err
	}
	if files, _ := layout.Files(dir); !slices.ContainsFunc(files, catalog.IsMain) {
		return backend.VendorLibrary{}, fs.ErrNotExist
	}
	key := func(j gemm.Job) gemm.Problem {
		if j.Callers == gemm.ViaHipBLASLt { // A Tensile library never gets those calls.
			return gemm.Problem{}
		}
		return tensile.SelectionKey(j.Problem)
	}
	return backend.VendorLibrary{Variables: tensileVariables(dir), EntryKey: key}, nil
}

// CheckLibrary implements backend.VendorLoaded. Only override files go stale: a Tensile library brings its own kernels.
func (Driver) CheckLibrary(ctx context.Context, dir string) (warnings []backend.LibraryWarning) {
	set, _ := override.Read(dir)
	libraries := set.Overridden()
	if len(libraries) == 0 {
		return nil
	}
	builds := make([]string, len(libraries))
	var probes sync.WaitGroup
	for i, l := range libraries {
		probes.Go(func() { builds[i] = installedBuild(ctx, l) })
	}
	gpus := gpu.Detect(ctx).GPUs
	probes.Wait()
	others := slices.DeleteFunc(slices.Clone(gpus), func(g gpu.GPU) bool {
		return g.GFX == set.GFX && (g.CUs == set.CUs || g.CUs == 0 || set.CUs == 0)
	})
	tunedOn := describeGPU(set.GFX, set.CUs)
	for i, l := range libraries {
		stale := backend.LibraryWarning{Variable: l.Variable()}
		const text = "%s is stale and is not used: it was tuned %s, and this machine has %s; run the pipeline again here"
		switch {
		case len(gpus) > 0 && len(others) == len(gpus):
			stale.Text = fmt.Sprintf(text, l.File(), "on "+tunedOn, describeGPU(others[0].GFX, others[0].CUs))
			warnings = append(warnings, stale)
		case builds[i] == "":
			warnings = append(warnings, backend.LibraryWarning{Text: fmt.Sprintf(
				"%s holds only for %s %s, and without %[2]s's benchmark program there is no telling whether this machine has that build",
				l.File(), l, set.Build(l))})
		case builds[i] != set.Build(l):
			stale.Text = fmt.Sprintf(text, l.File(), fmt.Sprintf("for %s %s", l, set.Build(l)), builds[i])
			warnings = append(warnings, stale)
		}
	}
	if len(others) > 0 && len(others) < len(gpus) {
		warnings = append(warnings, backend.LibraryWarning{Text: fmt.Sprintf(
			"the override files hold only for %s, and this machine has %s too; keep the program off that with HIP_VISIBLE_DEVICES",
			tunedOn, describeGPU(others[0].GFX, others[0].CUs))})
	}
	return warnings
}

// installedBuild asks a library's benchmark program, and is "" without one. A path from the library's folder is never
// run, since the folder may come from anywhere.
func installedBuild(ctx context.Context, l override.Library) string {
	if l == override.RocBLAS {
		p, _ := rocblasbench.Find(ctx, "", "")
		return p.Version
	}
	p, _ := hipblasltbench.Find(ctx, "")
	return p.Build.String()
}

func describeGPU(gfx string, cus int) string {
	if cus == 0 {
		return gfx
	}
	return fmt.Sprintf("%s with %d compute units", gfx, cus)
}
