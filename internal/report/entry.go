package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

const (
	// peakMargin allows for a peak that is itself measured or rounded.
	peakMargin = 1.05
	// No real time in µs or ratio lies outside these bounds, and inside them no sum or product overflows.
	minPlausible, maxPlausible = 1e-9, 1e15
)

// entry is a row as the reports state it. Its measurements are nil if it was skipped, invalid or wrong.
type entry struct {
	gemm.Job
	Status          gemm.Status   `json:"status"`
	Reason          string        `json:"reason,omitempty"`
	Verified        bool          `json:"verified"`
	Wrong           bool          `json:"wrong_result"`
	AgainstDefault  bool          `json:"against_default"`
	ReferenceUS     *float64      `json:"reference_us"`
	TunedUS         *float64      `json:"tuned_us"`
	Speedup         *float64      `json:"speedup"`
	SpeedupLow      *float64      `json:"speedup_low"`
	SpeedupHigh     *float64      `json:"speedup_high"`
	SavedUS         *float64      `json:"saved_us"`
	ReferenceGFlops *float64      `json:"reference_gflops"`
	TunedGFlops     *float64      `json:"tuned_gflops"`
	PeakGFlops      *float64      `json:"peak_gflops"`
	ReferenceShare  *float64      `json:"reference_peak_share"`
	TunedShare      *float64      `json:"tuned_peak_share"`
	Solution        string        `json:"solution,omitempty"`
	Search          []search.Step `json:"search,omitempty"`
	Label           string        `json:"problem"`

	Emulation      *gemm.EmulationErrors `json:"emulated_f32,omitempty"`
	SuitsEmulation bool                  `json:"suits_emulation,omitempty"`
}

func newEntry(r Row) entry {
	e := entry{Job: r.Job, Status: r.Status, Reason: oneLine(r.Reason), SuitsEmulation: r.SuitsEmulation}
	e.Epilogue = oneLine(e.Epilogue)
	if r.Status == gemm.Skipped {
		e.Reason = cmp.Or(e.Reason, "no reason was recorded")
		return e
	}
	if flaw := r.flaw(); r.Verified && flaw != "" {
		e.Status = gemm.Skipped
		e.Reason = "invalid timing: " + oneLine(flaw)
		return e
	}
	e.Verified, e.Wrong = r.Verified, !r.Verified
	e.AgainstDefault = r.AgainstDefault
	e.Solution = oneLine(r.Solution)
	if e.Wrong {
		return e
	}
	e.ReferenceUS, e.TunedUS = &r.ReferenceUS, &r.TunedUS
	e.Speedup = &r.Speedup
	e.Emulation = r.Emulation
	if !slices.ContainsFunc(r.Search, func(s search.Step) bool { return s.Candidates < 1 || !plausible(s.Gain) }) {
		e.Search = r.Search
	}
	e.SavedUS = new(float64(r.Calls) * (r.ReferenceUS - r.TunedUS))
	e.ReferenceGFlops, e.TunedGFlops = new(r.gflops(r.ReferenceUS)), new(r.gflops(r.TunedUS))
	if plausible(r.SpeedupLow) && plausible(r.SpeedupHigh) {
		e.SpeedupLow, e.SpeedupHigh = &r.SpeedupLow, &r.SpeedupHigh
	}
	if plausible(r.PeakGFlops) {
		e.PeakGFlops = &r.PeakGFlops
		e.ReferenceShare, e.TunedShare = new(*e.ReferenceGFlops/r.PeakGFlops), new(*e.TunedGFlops/r.PeakGFlops)
	}
	return e
}

// flaw says why the row's timings are invalid, or is empty.
func (r Row) flaw() string {
	if r.ReferenceData != r.TunedData {
		return fmt.Sprintf("before was timed on %s data and after on %s data",
			cmp.Or(r.ReferenceData, "unknown"), cmp.Or(r.TunedData, "unknown"))
	}
	if !plausible(r.ReferenceUS) || !plausible(r.TunedUS) || !plausible(r.Speedup) {
		return "a time is missing or out of range"
	}
	if rate := r.gflops(min(r.ReferenceUS, r.TunedUS)); plausible(r.PeakGFlops) && rate > peakMargin*r.PeakGFlops {
		return fmt.Sprintf("%s GFLOP/s is above the device's peak of %s", amount(rate), amount(r.PeakGFlops))
	}
	return ""
}

func (r Row) gflops(us float64) float64 { return r.Flops() / us / 1e3 }

func plausible(x float64) bool { return x >= minPlausible && x <= maxPlausible }

// row undoes newEntry, as far as the entry kept the row.
func (e entry) row() Row {
	return Row{
		Job: e.Job, Status: e.Status, Reason: e.Reason, AgainstDefault: e.AgainstDefault, Verified: e.Verified,
		ReferenceUS: orZero(e.ReferenceUS), TunedUS: orZero(e.TunedUS), Speedup: orZero(e.Speedup),
		SpeedupLow: orZero(e.SpeedupLow), SpeedupHigh: orZero(e.SpeedupHigh),
		PeakGFlops: orZero(e.PeakGFlops), Solution: e.Solution, Search: e.Search,
		Emulation: e.Emulation, SuitsEmulation: e.SuitsEmulation,
	}
}

// beforeUS and afterUS are the time of all the calls, before and after tuning.
func (e entry) beforeUS() float64 { return float64(e.Calls) * orZero(e.ReferenceUS) }
func (e entry) afterUS() float64  { return float64(e.Calls) * orZero(e.TunedUS) }

func byTimeTaken(x, y entry) int { return cmp.Compare(y.beforeUS(), x.beforeUS()) }

// median, low and high are the speed-up and the ends of its interval, where it has one.
func (e entry) median() float64 { return *e.Speedup }
func (e entry) low() float64    { return min(*e.Speedup, *cmp.Or(e.SpeedupLow, e.Speedup)) }
func (e entry) high() float64   { return max(*e.Speedup, *cmp.Or(e.SpeedupHigh, e.Speedup)) }

// changed reports whether the speed-up differs from 1 by more than the noise.
func (e entry) changed() bool {
	if e.SpeedupLow == nil {
		return math.Abs(*e.Speedup-1) >= minChange
	}
	return *e.SpeedupLow > 1 || *e.SpeedupHigh < 1
}

func orZero(x *float64) float64 {
	if x == nil {
		return 0
	}
	return *x
}
