package backend

import (
	"context"

	"gemmtune/internal/gemm"
)

// The subjects that are the work folder's library: on a call that it has an entry for, and on one that it may hand on.
const (
	LibraryEntry = "entry"
	LibraryOther = "other"
)

// Verifier is a back end whose kernels and library can be examined on any problem.
type Verifier interface {
	// Subjects are kernels that between them use all the generator's code for a kind.
	Subjects(gemm.Kind) ([]Subject, error)
	// Entries are the problems that the work folder's library was built for. A range gives its two ends.
	Entries() ([]gemm.Problem, error)
	// Examiner starts one. Several may work side by side.
	Examiner(context.Context) (Examiner, error)
}

// Subject is one kernel.
type Subject struct {
	Name string
	// Edges are its tile's sizes along m, n and k.
	Edges [3]int64
	// Serves reports whether it can run a problem.
	Serves func(gemm.Problem) bool
}

// Examiner runs a subject once on a job, with the job's own scalars. A wrong result, a crash or a hang is a *search.Failure.
type Examiner interface {
	Examine(ctx context.Context, subject string, job gemm.Job) (Accuracy, error)
	Close()
}

// Accuracy is that of the element which came nearest to its bound.
type Accuracy struct {
	Error float64 `json:"error"`
	Bound float64 `json:"bound"`
}
