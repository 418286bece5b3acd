package backend

import (
	"context"

	"gemmtune/internal/tuning/measure"
)

// BaselineTimer is a Backend that can time an earlier library against the built one.
type BaselineTimer interface {
	// OpenBaseline takes the folder of a library that was built for this machine.
	OpenBaseline(ctx context.Context, dir string) (Baseline, error)
}

// Baseline is an earlier library, ready to take turns with the built one.
type Baseline interface {
	// Visit gives at least one visit for each outcome, with the earlier library as the old side. It gives none where
	// that cannot run the problem.
	Visit(context.Context, []Outcome) ([]measure.Visits, error)
	Close()
}
