// Package pipeline runs stages over a work folder, and skips those whose inputs have not changed.
//
// It keeps the settings, the lock and the fingerprints. What a stage does is the stage's own business.
package pipeline

import (
	"context"
	"io"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
)

// Stage is one step of a run. It must be safe to stop at any moment and to run again.
type Stage interface {
	// Name is the stage's name in flags and messages.
	Name() string
	// Inputs adds everything that the outputs depend on to the fingerprint. It changes nothing.
	Inputs(*Run, *Fingerprint)
	// Run does the work.
	Run(context.Context, *Run) (Outputs, error)
}

// A stage may have any of these methods too.
type (
	// settingsChecker refuses values that are wrong on any machine.
	settingsChecker interface{ CheckSettings(Settings) error }
	// checker is asked before the first stage runs, so that a run that would fail late fails at once.
	checker interface {
		Check(context.Context, *Run) error
	}
	// previewer says what Run would do, for --dry-run.
	previewer interface {
		Preview(context.Context, *Run) ([]string, error)
	}
	// discarder forgets work that it keeps between runs, for --redo.
	discarder interface{ Discard(*Run) error }
	// preparer keeps what it needs of the last run, once the folder is locked and before any stage changes it.
	preparer interface{ Prepare(*Run) error }
	// concluder does work that no fingerprint skips, after the last stage and before the results are presented.
	concluder interface {
		Conclude(context.Context, *Run) error
	}
	// presenter prints its results at the end of a run, whether it ran or was skipped.
	presenter interface {
		Present(*Run, io.Writer) error
	}
)

// Run is what a stage works with.
type Run struct {
	Settings Settings
	Work     layout.Work
	Backend  backend.Backend
	Log      *progress.Log
	// Earlier is the run that --threshold names, once a stage has read it.
	Earlier earlierRun
	// Waiting tells a preview that an earlier stage would run first, so its inputs are not there yet.
	Waiting bool
}

// Outputs is what a stage wrote.
type Outputs struct {
	// Files must stay as they are for the stage to count as done. They are deleted once it no longer writes them.
	Files []string
	// Editable files are the user's to change: they need only exist, and are never deleted.
	Editable []string
	// Unfinished lets later stages run, then fails the run. The stage runs again next time.
	Unfinished error
	// Pending says what is left to do. The run succeeds, and the stage runs again next time.
	Pending string
	// Rerun names an earlier stage whose inputs this one has changed. That stage runs again, and Continue then does the
	// rest of this one's work and gives its outputs.
	Rerun    string
	Continue func(context.Context) (Outputs, error)
}
