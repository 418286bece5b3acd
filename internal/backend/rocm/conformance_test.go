package rocm_test

import (
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/conformance"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// enter makes the machine that of the test's own process.
func (m *machine) enter() {
	m.save()
	for _, setting := range m.env {
		name, value, _ := strings.Cut(setting, "=")
		m.Setenv(name, value)
	}
}

func TestConformanceOfSelect(t *testing.T) {
	newHost(t, "gfx942", 304).addSelectPrograms(rocm72).enter()
	viaHipBLASLt := testenv.Job(gemm.F32, "NN", 64, 64, 64)
	viaHipBLASLt.Epilogue = gemm.EpilogueBias
	conformance.Suite{
		Open: func(t *testing.T, o backend.Options) backend.Backend {
			o.ROCm = flags.Options{Method: flags.Select}
			return ok(rocm.Driver{}.Open(t.Context(), o))
		},
		Jobs: []gemm.Job{testenv.Job(gemm.F32, "NN", 128, 128, 128), viaHipBLASLt},
		Holds: func(_ *testing.T, dir string, p gemm.Problem) bool {
			return slices.ContainsFunc(ok(override.Read(dir)).Entries, func(e override.Entry) bool { return e.Has(p) })
		},
	}.Run(t)
}

func TestConformance(t *testing.T) {
	m := newMachine(t, "gfx908", 120)
	m.Speedup[64] = 0.9
	m.enter()
	conformance.Suite{
		Open: func(t *testing.T, o backend.Options) backend.Backend {
			o.ROCm = flags.Options{TensilePath: m.tensile, RocBLASPath: m.rocBLAS}
			return ok(rocm.Driver{}.Open(t.Context(), o))
		},
		Jobs: []gemm.Job{testenv.Job(gemm.F32, "NN", 1024, 1024, 1024), testenv.Job(gemm.F32, "NN", 64, 64, 8192)},
	}.Run(t)
}
