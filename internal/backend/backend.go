// Package backend is what commands and stages need from a kind of hardware, and the records that they keep of it.
//
// They know a back end only through the interfaces here. Package conformance holds every back end to them.
package backend

import (
	"context"
	"time"

	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Backend tunes on one kind of hardware. Opening one is quick, since every run starts with it.
type Backend interface {
	// Machine describes what results depend on.
	Machine() Machine
	// DefaultBudget is the search time where the user gives none. Zero is no limit.
	DefaultBudget() time.Duration
	// Refuse gives the reason why no config can hold the problem, or "".
	Refuse(gemm.Problem) string
	// ConfigName is the file name of a kind's config.
	ConfigName(gemm.Kind) string
	// Config is a new config for jobs of one kind, heaviest first. With no jobs it has no sizes.
	Config(gemm.Kind, []gemm.Job) (tensile.Config, error)
	// Preview says what Tune would do, a line for each config, and changes nothing.
	Preview(TuneRequest) ([]string, error)
	// Tune searches every config's space for its problems and writes logic for the winners. It keeps each finished
	// unit of work under Work.Results, and repeats none. There is one outcome for each problem, in any order.
	Tune(context.Context, TuneRequest) (Tuning, error)
	// Build merges logic and builds the library from it. It returns the files that it wrote.
	Build(context.Context, BuildRequest) ([]string, error)
	// Validate checks the built library's result for each outcome, and times it against the reference.
	// None of the outcomes is Skipped. It passes each timing to done, in any order.
	Validate(ctx context.Context, outcomes []Outcome, done func(Timing)) error
	// Usage tells how a program gets to use the built library.
	Usage() string
	// Close ends every process that the back end started.
	Close() error
}

// Machine is the hardware and the tools that results depend on.
type Machine struct {
	Device string `json:"device"`
	// Reference names the untuned library, with its version.
	Reference string `json:"reference"`
	// Facts are the rest: a change in any of them makes results stale.
	Facts []Fact `json:"facts"`
	// Timing says what lies between the timed calls, and is "" where they are back to back. A change in it makes
	// validate's timings stale, and keeps the winners.
	Timing string `json:"timing,omitempty"`
	// Doubts are sentences on why a gain over this reference may not be the program's. They make no result stale.
	Doubts []string `json:"doubts,omitempty"`
}

// Fact is one named thing about a machine.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// All lists the device and the reference with the other facts.
func (m Machine) All() []Fact {
	return append([]Fact{{"device", m.Device}, {"reference", m.Reference}}, m.Facts...)
}

// TuneRequest is the work of one tune stage.
type TuneRequest struct {
	Configs []tensile.Config
	// Logged are the log's problems, for a back end whose configs hold only sizes. There may be none.
	Logged []gemm.Job
	// Budget bounds the search. Zero is no limit.
	Budget time.Duration
	// Part is set where other requests are tuned in the work folder at the same time. It ends the name of any
	// scratch folder that they would otherwise share. Their configs have other names, and their problems differ.
	Part string
}

// BuildRequest is the work of one merge stage.
type BuildRequest struct {
	Tuning Tuning
	// Base is a folder of logic to merge into, or "".
	Base string
}
