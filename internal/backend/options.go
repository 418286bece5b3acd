package backend

import (
	"time"

	rocmflags "gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// Options are what a back end is opened with.
type Options struct {
	// Work is the work folder. It need not exist, and only Tune, Build and Validate write there.
	Work layout.Work
	Log  *progress.Log
	// Initialization is how operands are filled: rand_int, trig_float or hpl. Empty is the back end's choice.
	Initialization string
	// Budget is the flag, or zero. A small one also shortens validation.
	Budget time.Duration
	// ProblemBudget, NoRanges, Vary and EmulateF32 are the flags of those names.
	ProblemBudget time.Duration
	NoRanges      bool
	Vary          []gemm.Vary
	EmulateF32    bool
	// Threads, Reference, ISA and Cache are the flags of those names. Zero values are the defaults.
	Threads               int
	Reference, ISA, Cache string
	// Device is the GPU to tune on: its index, or part of its name. Empty is the first.
	Device string
	// Origin is what the log says of the program that it was recorded from.
	Origin workload.Origin
	// Name is the base name of the files that are derived from the log.
	Name string
	// Base and DataType are the flags of those names.
	Base     string
	DataType gemm.DType
	// DryRun says that no stage will run.
	DryRun bool
	ROCm   rocmflags.Options
}

// WithOrigin adds what the log at a path says of its program. network picks files, as in gemm.Filter.
func (o Options) WithOrigin(logPath, network string) Options {
	o.Origin = workload.ReadOrigin(logPath, network)
	return o
}

// Flags points at the settings that belong to one back end each.
type Flags struct {
	Threads *int
	ISA     *string
	ROCm    *rocmflags.Options
}

// Flags points into o.
func (o *Options) Flags() Flags { return Flags{Threads: &o.Threads, ISA: &o.ISA, ROCm: &o.ROCm} }

// PreferQuickMethod has a back end with several methods take the quickest, unless something else names one.
func (f Flags) PreferQuickMethod() { f.ROCm.PreferSelect = true }

// SkipInstall clears the flags that install software, which only the first process of a run may do.
func (f Flags) SkipInstall() { f.ROCm.Dependencies = false }
