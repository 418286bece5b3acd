package shim_test

import (
	"os"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend/native/shim"
)

// TestUnderAnOldGlibc runs the library, as this machine builds it, on the loader and the libraries of glibc 2.28.
func TestUnderAnOldGlibc(t *testing.T) {
	sysroot := os.Getenv("GEMMTUNE_TEST_SYSROOT")
	if sysroot == "" {
		t.Skip("GEMMTUNE_TEST_SYSROOT does not name the sysroot of conda-forge's sysroot_linux-64 2.28")
	}
	lib := filepath.Join(sysroot, "lib64")
	old := []string{"--sysroot=" + sysroot, "-B" + lib, "-B" + filepath.Join(sysroot, "usr", "lib64"), "-L" + lib}
	// The loader and the path are the program's own, so that gemmtune's part is a bare LD_PRELOAD.
	oldProgram := append([]string{"-Wl,--dynamic-linker=" + filepath.Join(lib, "ld-linux-x86-64.so.2"), "-Wl,--disable-new-dtags,-rpath," + lib}, old...)
	library := build(t, shim.Table{}, stressProblem)

	hello := compile(t, "hello.c", append(oldProgram, "-Wl,--as-needed")...)
	if out := run(t, []string{"LD_PRELOAD=" + library}, hello); out != "hello from glibc 2.28\n" {
		t.Errorf("a program without threads or a BLAS said %q", out)
	}
	program, blas := compile(t, "stress.c", oldProgram...), compile(t, "blas.c", append(old, "-shared", "-fPIC")...)
	for _, scene := range []string{"threads", "fork", "names"} {
		if out, counts := counted(t, library, program, scene, blas); out != "wrong: 0\n" || counts.Entries[0].Calls == 0 {
			t.Errorf("%s: %d hits; the program said %q", scene, counts.Entries[0].Calls, out)
		}
	}
}
