package rocm_test

import (
	"strings"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/conformance"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestConformance(t *testing.T) {
	m := newMachine(t, "gfx908", 120)
	m.Speedup[64] = 0.9
	m.save()
	for _, setting := range m.env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	conformance.Suite{
		Open: func(t *testing.T, o backend.Options) backend.Backend {
			o.ROCm = flags.Options{TensilePath: m.tensile, RocBLASPath: m.rocBLAS}
			return ok(rocm.Driver{}.Open(t.Context(), o))
		},
		Jobs: []gemm.Job{testenv.Job(gemm.F32, "NN", 1024, 1024, 1024), testenv.Job(gemm.F32, "NN", 64, 64, 8192)},
	}.Run(t)
}
