// Package cudatest gives tests a CUDA: the machine's own, or stand-ins that run our kernels' source on the CPU.
//
// The stand-ins prove our logic and the kernels' indexing. They say nothing about speed, or about NVIDIA's libraries.
package cudatest

import (
	"embed"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/testenv"
)

//go:embed standin
var embedded embed.FS

var sources = cc.Embedded(embedded)

var probed struct {
	sync.Once
	err error
}

// Lack says why the machine has no CUDA, or is nil.
func Lack(tb testing.TB) error {
	probed.Do(func() { _, probed.err = gpu.Probe(tb.Context(), testenv.Compiler(tb), "") })
	return probed.err
}

// NeedGPU skips a test on a machine that has none.
func NeedGPU(tb testing.TB) {
	tb.Helper()
	if err := Lack(tb); err != nil {
		tb.Skipf("this needs a GPU: %v", err)
	}
}

// Any puts the stand-ins in place, unless the machine has a GPU. It reports whether it has.
func Any(tb testing.TB) (hardware bool) {
	if Lack(tb) != nil {
		tb.Setenv("LD_LIBRARY_PATH", StandIn(tb))
	}
	return Lack(tb) == nil
}

// StandIn builds the stand-ins, and returns their folder.
func StandIn(tb testing.TB) string {
	tb.Helper()
	testenv.Need(tb, "c++")
	if runtime.GOARCH != "amd64" {
		tb.Skip("the stand-in for CUDA runs on x86-64 only")
	}
	compiler := testenv.Compiler(tb)
	header, err := compiler.Path(sources, "device.h")
	if err != nil {
		tb.Fatal(err)
	}
	// The libraries have fixed names, so they get a folder of their own, beside their sources.
	compiler.Dir = filepath.Dir(header)
	for _, l := range [][2]string{{"driver.cpp", "libcuda.so.1"}, {"cublas.cpp", "libcublas.so.13"}, {"nvrtc.cpp", "libnvrtc.so.13"}} {
		flags := []string{"-std=c++17", "-O1", "-w", "-fPIC", "-shared", "-Wl,-Bsymbolic,-soname," + l[1], `-DDEVICE_HEADER="` + header + `"`}
		if l[0] == "cublas.cpp" {
			flags = append(flags, filepath.Join(compiler.Dir, "libcuda.so.1"))
		}
		if _, err := compiler.Through("c++").Link(tb.Context(), l[1], []string{filepath.Join(compiler.Dir, l[0])}, flags...); err != nil {
			tb.Fatal(err)
		}
	}
	return compiler.Dir
}
