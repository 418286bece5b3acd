// Package testenv is what the tests of several packages need from the machine.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Cache is a folder of compiled C that all tests share, from one run to the next too, since compiling is most of
// their time.
func Cache() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "gemmtune-tests")
}

// Compiler is the system's C compiler on the shared cache.
func Compiler(t testing.TB) cc.Compiler {
	t.Helper()
	c, err := cc.Find(t.Context(), Cache())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Must ends a test or a benchmark at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Need skips a test where a program is not installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

// Job is a packed problem of one type, called once with beta 0. ops is such as "NT".
func Job(t gemm.DType, ops string, m, n, k int64) gemm.Job {
	kind := gemm.Kind{AType: t, BType: t, CType: t, ComputeType: t, TransA: gemm.Op(ops[:1]), TransB: gemm.Op(ops[1:])}
	p := gemm.Problem{Kind: kind, M: m, N: n, K: k, Batch: 1, BetaClass: gemm.BetaZero}
	return gemm.Job{Problem: p.Packed(), Alpha: 1, Calls: 1}
}

// RoutineJob is Job for syrk or gemv. Its result has so many rows, and its sums so many terms.
func RoutineJob(r gemm.Routine, t gemm.DType, trans gemm.Op, rows, terms int64) gemm.Job {
	p := gemm.Problem{Kind: gemm.RoutineKind(r, t, trans), M: rows, N: rows, K: terms, Batch: 1, BetaClass: gemm.BetaZero}
	return gemm.Job{Problem: p.Packed(), Alpha: 1, Calls: 1}
}
