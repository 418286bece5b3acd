package backend

import (
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Outcome is what tuning found for one problem.
type Outcome struct {
	gemm.Job
	Status gemm.Status `json:"status"`
	// Reason says why the problem was skipped, or why the reference stays.
	Reason string `json:"reason,omitempty"`
	// Solution gives the winner's parameters, for people.
	Solution string `json:"solution,omitempty"`
	// Search has a step for each gain of the search, and one for its end. A back end need not tell.
	Search []search.Step `json:"search,omitempty"`
	// Below are the ranges of sizes between this problem and the next smaller one of its series. Only
	// the records of earlier releases have any.
	Below []Range `json:"below,omitempty"`
	// Regions are the one around this problem, and those that --vary adds beside it.
	Regions []Region `json:"regions,omitempty"`
	// Centre is set where the problem was not searched, and Centre was searched for it.
	Centre *gemm.Problem `json:"centre,omitempty"`
	// CheckOnly tells Validate that it need not time the problem.
	CheckOnly bool `json:"-"`
}

// Region is what tuning found for the sizes around a winner.
type Region struct {
	gemm.Region
	// Reason is set where the library does not serve the region.
	Reason   string `json:"reason,omitempty"`
	Solution string `json:"solution,omitempty"`
	// Sample is a problem in it that was neither searched nor probed, for validate to check and time.
	Sample *gemm.Job `json:"sample,omitempty"`
}

// Range is what tuning found for sizes that lie between the log's.
type Range struct {
	gemm.Range
	// From is the smallest size that the library serves. It is 0 where it serves none, and Reason then says why.
	From     int64  `json:"from,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Solution string `json:"solution,omitempty"`
	// Sample is a size that is served but was not searched, for validate to check and time.
	Sample *gemm.Job `json:"sample,omitempty"`
}

// Problems is the record of the provision stage.
type Problems struct {
	// Jobs are all the problems of the log, heaviest first.
	Jobs []gemm.Job `json:"problems"`
	// Refused are those among them that no config holds.
	Refused []Outcome `json:"refused"`
	// Notes tell of lines of the log that gave no problem.
	Notes []string `json:"notes"`
	// Origin is what the log says of its program.
	Origin workload.Origin `json:"origin,omitzero"`
}

// Accepted are the jobs that the configs were written for.
func (p Problems) Accepted() []gemm.Job {
	refused := map[gemm.Problem]bool{}
	for _, o := range p.Refused {
		refused[o.Problem] = true
	}
	return slices.DeleteFunc(slices.Clone(p.Jobs), func(j gemm.Job) bool { return refused[j.Problem] })
}

// Tuning is the record of the tune stage.
type Tuning struct {
	Outcomes []Outcome `json:"outcomes"`
	// Logic lists the logic files, relative to the work folder.
	Logic []string `json:"logic"`
	// Budget is that of the run; zero is no limit.
	Budget time.Duration `json:"budget_ns"`
	// Failed tells of units of work that failed while others did not. The run goes on, and fails at its end.
	Failed error `json:"-"`
	// Pending says what is left for the next run, where nothing failed.
	Pending string `json:"-"`
	// Withdrawn are the problems, and the tops of ranges, whose winners are in Logic but must not be in the library.
	Withdrawn []gemm.Problem `json:"-"`
	// WithdrawnRegions are the centres whose winners stay without their regions.
	WithdrawnRegions []gemm.Problem `json:"-"`
}

// Samples gives the samples of ranges and regions as outcomes.
func (t Tuning) Samples() (samples []Outcome) {
	for _, o := range t.Outcomes {
		for _, r := range o.Below {
			if r.Sample != nil {
				samples = append(samples, Outcome{Job: *r.Sample, Status: gemm.Tuned, Solution: fmt.Sprintf("%s from %d to %d: %s", r.Along, r.From, r.High(), r.Solution)})
			}
		}
		for _, r := range o.Regions {
			if r.Sample != nil {
				samples = append(samples, Outcome{Job: *r.Sample, Status: gemm.Tuned, Solution: fmt.Sprintf("%s: %s", r.Bounds, r.Solution)})
			}
		}
	}
	return samples
}

// Timing is what validation found for one problem.
type Timing struct {
	Problem gemm.Problem
	// Reference and Tuned are seconds a call. Samples at one index were taken one right after the other.
	Reference, Tuned []float64
	Check
}

// Check is what validation knows of a problem besides its times.
type Check struct {
	// Wrong describes a result that failed its check.
	Wrong string `json:"wrong,omitempty"`
	// Invalid says why the problem has no usable times.
	Invalid string `json:"invalid,omitempty"`
	// Postponed marks a problem that is Invalid through a failure of the machine, so that the next run tries again.
	Postponed bool `json:"postponed,omitempty"`
	// AgainstDefault marks a reference that is gemmtune's default solution, not a vendor's library.
	AgainstDefault bool `json:"against_default,omitempty"`
	// PeakGFlops is the device's peak for the problem's type, or 0.
	PeakGFlops float64 `json:"peak_gflops,omitempty"`
	// Visits counts the pairs of each occasion on which some were taken. Without it, every pair stands by itself.
	Visits []int `json:"visits,omitempty"`
	// Disturbed marks times that were taken while other work had the cores.
	Disturbed bool `json:"disturbed,omitempty"`
	// Emulation is set where the library builds the product from narrower pieces. It is for the data that suits that least.
	Emulation *gemm.EmulationErrors `json:"emulated_f32,omitempty"`
}

// Timings is one side of the record of the validate stage.
type Timings struct {
	Machine Machine `json:"machine"`
	// Initialization is the setting that the operands were filled by.
	Initialization string `json:"initialization,omitempty"`
	// Bandwidth is the bytes a second at which the device read its memory, or 0.
	Bandwidth float64   `json:"bandwidth,omitempty"`
	Problems  []Samples `json:"problems"`
}

// Doubt tells of the problems that were timed on a busy machine, or is "".
func (t Timings) Doubt() string {
	disturbed := len(slices.DeleteFunc(slices.Clone(t.Problems), func(s Samples) bool { return !s.Disturbed }))
	if disturbed == 0 {
		return ""
	}
	return fmt.Sprintf("other work had the cores while %d of %d problems were timed", disturbed, len(t.Problems))
}

// Samples are the times of one problem on one side.
type Samples struct {
	gemm.Problem
	Seconds []float64 `json:"seconds"`
	Check
}
