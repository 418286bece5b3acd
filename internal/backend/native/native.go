// Package native is what the back ends that use gemmtune's own tuner have in common: their configs, their logic, and the
// steps from one to the other. What a plan is and how it runs is left to each.
package native

import (
	"path/filepath"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Hardware is what Core needs from the back end around it.
type Hardware[P Plan] interface {
	Machine() backend.Machine
	Refuse(gemm.Problem) string
	Target() Target
	// Fit makes a candidate a plan for a job's problem and threads.
	Fit(gemm.Job, search.Candidate) (P, error)
	// FitRegion makes a candidate a plan for all sizes of the region around a job.
	FitRegion(gemm.Job, search.Candidate) (P, error)
	// Admit says why a plan from a file cannot serve a problem or, where bounds are given, the region around it.
	Admit(gemm.Problem, *gemm.Bounds, P) error
}

// SpaceParser checks the parameters that a file gives, and returns the space that they span.
type SpaceParser func(path string, given []tensile.Parameter) (search.Space, error)

// Core implements part of backend.Backend, for a back end to embed.
type Core[P Plan] struct {
	backend.Options
	Hardware Hardware[P]
	// Space is the YAML that a new config starts with, and ParseSpace reads such parameters.
	Space      []byte
	ParseSpace SpaceParser
	// SearchSpace gives the space that a config's parameters stand for in this run. It is nil where ParseSpace does.
	SearchSpace func(path string, kind gemm.Kind, given []tensile.Parameter) (search.Space, error)
	// Forbid gives the reason why this run's library may not hold a plan of earlier logic, or "". It may be nil.
	Forbid func(P) string
	// MachineFor is as much of the machine as a kind's results depend on. It is nil where that is always all of it.
	MachineFor func(gemm.Kind) backend.Machine
	// SameAlignment is that of the back end's regions.
	SameAlignment bool
	// SplitsSkinnyRegions gives the upper half of a skinny problem's region a search of its own.
	SplitsSkinnyRegions bool
	// Doubts are those of backend.Machine.
	Doubts []string

	// mostValidated is the most problems that one call has validated.
	mostValidated int
}

// Doubt warns of a doubt about the reference, and keeps it for the reports.
func (c *Core[P]) Doubt(sentence string) {
	c.Log.Warnf("%s", sentence)
	c.Doubts = append(c.Doubts, sentence)
}

// DefaultBudget implements backend.Backend.
func (c *Core[P]) DefaultBudget() time.Duration { return 10 * time.Minute }

// LibraryPath is that of libgemmtune.so.
func (c *Core[P]) LibraryPath() string { return filepath.Join(c.Work.Library(), shim.LibraryFile) }

// Usage implements backend.Backend.
func (c *Core[P]) Usage() string {
	return "gemmtune exec " + shell.Join(c.Work.Path()) + " -- your-program"
}

// Uncheckable gives the reason why a problem's result cannot be checked, or "".
func Uncheckable(p gemm.Problem) string {
	if p.Options != (gemm.Options{}) {
		return "the call has " + p.Words() + ", which only the ROCm back end runs and checks"
	}
	for _, x := range []gemm.Matrix{p.C(), p.D()} {
		apart := x.Batch == 1 || x.Stride >= (x.Cols-1)*x.LD+x.Rows
		interleaved := x.Stride >= x.Rows && float64(x.LD) >= float64(x.Batch-1)*float64(x.Stride)+float64(x.Rows)
		if !apart && !interleaved {
			return "the results of its batch overlap, so they cannot be checked; --disable-strides tunes it packed"
		}
	}
	return ""
}
