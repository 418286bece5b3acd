package backend

import (
	"context"
	"time"

	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm/blas"
)

// DefaultSolution names the reference where the vendor's library is absent or lacks a type.
const DefaultSolution = "gemmtune's default solution"

// Benchmarker is a Driver on which `gemmtune bench` runs.
type Benchmarker interface {
	// VendorName is the value of --library that stands for the vendor's library alone.
	VendorName() string
	// OwnsLibrary reports whether a shared library is one for this back end, by its name. The last driver to say so has it.
	OwnsLibrary(path string) (bool, error)
	// OpenBench builds what the cases need. It starts no process yet.
	OpenBench(context.Context, BenchOptions) (BenchMachine, error)
}

// BenchSelector is a Benchmarker that a flag of its own selects. It gives that flag, or "".
type BenchSelector interface {
	SelectingBenchFlag(BenchOptions) string
}

// BenchOptions are what a sweep asks of a back end. Most are the flags of those names.
type BenchOptions struct {
	Log                         *progress.Log
	Cache, Device, RocBLASBench string
	Threads                     int
	// Clock is in MHz, or 0.
	Clock     float64
	Timeout   time.Duration
	Libraries []BenchLibrary
	Cases     []blas.Case
	Data      blas.Data
	// HostMemory is the kind that a round trip copies from, or "".
	HostMemory string
	// SaveDir takes saved operands, or is "" where none are saved.
	SaveDir string
	// CheckTerms is about how many terms a check may sum, or 0 where nothing is checked.
	CheckTerms float64
	// Timed says that the peak is wanted.
	Timed bool
}

// BenchLibrary is one value of --library.
type BenchLibrary struct {
	Name string
	// Vendor is the library to load, or "" for the system's. Tuned is the folder of a built library that comes first, or "".
	Vendor, Tuned string
	// IsReference allows DefaultSolution for what Vendor lacks.
	IsReference bool
	// Origin is that of the log that Tuned was built for.
	Origin workload.Origin
}

// BenchMachine is a back end with a sweep's libraries open.
type BenchMachine struct {
	Device string
	// Threads is 0 on a GPU.
	Threads int
	// Libraries are in the order of the options'.
	Libraries []OpenLibrary
	// Peak is in GFLOP/s, or 0 where it is unknown.
	Peak func(blas.Case) float64
	// Refuse says why a case does not fit, or gives "".
	Refuse func(blas.Case) string
}

// OpenLibrary is a library that is ready for cases.
type OpenLibrary struct {
	CaseRunner
	// Version says what answers the calls.
	Version string
	// UsesDefault tells the cases that DefaultSolution answers instead. It is nil where there are none.
	UsesDefault func(blas.Case) bool
}

// CaseRunner runs case after case on one library. A *search.Failure costs only that case.
type CaseRunner interface {
	// Run makes a case's operands, calls the routine once, and gives the seconds by the host's clock.
	Run(context.Context, blas.Case) (float64, error)
	// Check gives the largest error of that call as a share of its bound, or NaN where the library cannot tell.
	Check(context.Context) (float64, error)
	// Sample gives seconds a call.
	Sample(context.Context) (float64, error)
	// Save writes that call's operands and result, as NAME-A.npy and so on. The name has no blanks.
	Save(ctx context.Context, name string) error
	// Close ends any process. The next Run starts a new one.
	Close()
}
