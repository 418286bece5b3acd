package worker

import (
	"os"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/testenv"
)

// The stand-in's compiler has functions that NVRTC lacks, and without these kernels nothing can be tuned.
func TestNVRTCBuildsTheHarness(t *testing.T) {
	library := gpu.Library{Path: os.Getenv("GEMMTUNE_TEST_NVRTC"), Version: 13000}
	if library.Path == "" {
		t.Skip("this needs NVRTC, named by GEMMTUNE_TEST_NVRTC")
	}
	compiler := testenv.Compiler(t)
	compiler.Dir = filepath.Join(compiler.Dir, "nvrtc-"+fileio.Key(library.Path))
	generator, err := kernel.NewGenerator(t.Context(), compiler, library, gpu.GPU{Capability: 90})
	testenv.Must(t, err)
	_, err = generator.Build(t.Context(), harnessUnit())
	testenv.Must(t, err)
}
