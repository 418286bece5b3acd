package backend

import (
	"context"

	"gemmtune/internal/gemm"
)

// These stand for the work folder's library in place of a kernel's name: on a call that it has an entry for, on
// one that it may hand on, and on one that it builds from narrower pieces.
const (
	LibraryEntry    = "entry"
	LibraryOther    = "other"
	LibraryEmulated = "emulated"
)

// Verifier is a back end whose kernels and library can be checked on any problem.
type Verifier interface {
	// TestKernels between them use all the generator's code for a kind. A kind without kernels has none.
	TestKernels(gemm.Kind) ([]TestKernel, error)
	// Entries are the problems that the work folder's library was built for. A range or a region gives its two ends.
	Entries() ([]gemm.Problem, error)
	// NewChecker starts one. Several may work side by side.
	NewChecker(context.Context) (ResultChecker, error)
	// CheckerBytes is the memory that a checker takes before it has a problem.
	CheckerBytes() uint64
}

// Unverifiable is a Driver whose back end is no Verifier.
type Unverifiable interface {
	// VerifyRefusal says why, and what to do instead.
	VerifyRefusal() string
}

// TestKernel is a kernel that `gemmtune verify` runs.
type TestKernel struct {
	Name string
	// Tile is its size along m, n and k.
	Tile [3]int64
	// Serves reports whether it can run a problem.
	Serves func(gemm.Problem) bool
	// Epilogues lists those that it has code for, and Pointers says that it has code of its own for a batch of pointers.
	Epilogues []string
	Pointers  bool
}

// ResultChecker runs a kernel once on a job, with the job's own scalars. A wrong result, a crash or a hang is a *search.Failure.
type ResultChecker interface {
	Check(ctx context.Context, kernel string, job gemm.Job) (Accuracy, error)
	Close()
}

// Accuracy is that of the element which came nearest to its bound.
type Accuracy struct {
	Error float64 `json:"error"`
	Bound float64 `json:"bound"`
}
