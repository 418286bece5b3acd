package worker

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/testenv"
)

// NVRTC needs no GPU. GEMMTUNE_TEST_NVRTC names it where the loader would not find it.
func TestNVRTCBuildsTheHarnessForEachGeneration(t *testing.T) {
	library := gpu.Library{Path: cmp.Or(os.Getenv("GEMMTUNE_TEST_NVRTC"), "libnvrtc.so.13"), Version: 13000}
	// The stand-in has the same version, so its kernels would have the same names in a shared cache.
	compiler := testenv.Compiler(t)
	compiler.Dir = filepath.Join(compiler.Dir, "nvrtc-"+fileio.Key(library.Path))
	for _, capability := range []int{90, 89, 75} {
		generator, err := kernel.NewGenerator(t.Context(), compiler, library, gpu.GPU{Capability: capability})
		testenv.Must(t, err)
		if _, err := generator.Build(t.Context(), generator.Pad()); err != nil && os.Getenv("GEMMTUNE_TEST_NVRTC") == "" {
			t.Skipf("this needs NVRTC: %v", err)
		}
		_, err = generator.Build(t.Context(), harnessUnit())
		testenv.Must(t, err)
	}
}
