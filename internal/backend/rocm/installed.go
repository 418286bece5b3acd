package rocm

import (
	"os"
	"path/filepath"
	"strings"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/library"
)

// followInstalled settles what depends on the version of rocblas-bench, which is unknown at the first locate.
func (b *Backend) followInstalled() error {
	b.gpu.Library = b.libraryName()
	if b.sources.bundled && b.builtWithPinnedTensile(b.sources.rocBLAS) {
		return b.locate()
	}
	return nil
}

// libraryName is the GPU's name in the rocBLAS at hand or, before that is cloned, in the installed version. Tensile takes
// only the logic files that have its own name for the GPU.
func (b *Backend) libraryName() string {
	a, _, err := gpu.Named(b.gpu.GFX)
	if err != nil || a.FormerLibrary == "" {
		return b.gpu.Library
	}
	for _, name := range []string{a.Library, a.FormerLibrary} {
		if b.sources.rocBLAS != "" && library.HasLogic(filepath.Join(b.sources.rocBLAS, library.LogicFolder), name) {
			return name
		}
	}
	if b.bench.Version != "" && !b.bench.FromMonorepo() {
		return a.FormerLibrary
	}
	return a.Library
}

// pinnedTensile is the commit of ROCm/Tensile that a checkout of rocBLAS names, or "".
func pinnedTensile(rocBLAS string) string {
	text, _ := os.ReadFile(filepath.Join(rocBLAS, "tensile_tag.txt"))
	return strings.TrimSpace(string(text))
}

// builtWithPinnedTensile reports whether the build fetched its Tensile, though our clone has one beside rocBLAS. Only such a
// build has a Tensile commit in its banner.
func (b *Backend) builtWithPinnedTensile(rocBLAS string) bool {
	return b.ROCm.RocBLASPath == "" && b.bench.TensileCommit != "" && b.bench.TensileCommit == pinnedTensile(rocBLAS)
}
