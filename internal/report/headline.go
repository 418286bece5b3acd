package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// estimate is a program's speed-up by Amdahl's law, from the time in its GEMMs.
type estimate struct {
	Speedup   float64 `json:"speedup"`
	Low       float64 `json:"speedup_low"`
	High      float64 `json:"speedup_high"`
	GEMMShare float64 `json:"gemm_share"`
}

// programSeconds is the time that a problem took in the recorded run, or else by the reference's timing.
func (e entry) programSeconds() float64 { return cmp.Or(e.RecordedSeconds, e.beforeUS()/1e6) }

// estimate is nil where the log has no run's time, or nothing was timed against the vendor's library.
func (a analysis) estimate() *estimate {
	if a.recording == nil || a.recording.WallSeconds <= 0 || len(a.vendor.Entries) == 0 {
		return nil
	}
	logged := 0.0
	for _, e := range a.Entries {
		logged += e.programSeconds() / a.recording.WallSeconds
	}
	share := min(1, logged)
	if a.recording.GEMMShare != nil {
		share = *a.recording.GEMMShare
	}
	// The problems together cannot have taken more than all the GEMMs did.
	scale := min(1, share/logged) / a.recording.WallSeconds
	program := func(speedup func(entry) float64) float64 {
		saved := 0.0
		for _, e := range a.vendor.Entries {
			saved += scale * e.programSeconds() * (1 - 1/speedup(e))
		}
		return 1 / (1 - saved)
	}
	return &estimate{program(entry.median), program(entry.low), program(entry.high), share}
}

// GEMMShare is the part of the recorded run that went to GEMMs, as measured or else as estimated. It is nil where it is unknown.
func (r Run) GEMMShare() *float64 {
	if e := analyze(r).estimate(); e != nil {
		return &e.GEMMShare
	}
	if r.Recording != nil {
		return r.Recording.GEMMShare
	}
	return nil
}

// ProgramSentence says which program is how much faster, and how that is known.
func (a analysis) ProgramSentence() string {
	if a.program != nil {
		return a.program.Sentence()
	}
	if a.recording == nil {
		return "The whole program's gain is unknown, since the log does not say how long the program ran."
	}
	name := shownCommand(a.recording.Command)
	e := a.estimate()
	if e == nil {
		return fmt.Sprintf("The gain of %s is unknown, since no problem was timed against its library.", name)
	}
	share := "GEMMs were " + percent(&e.GEMMShare) + " of its time"
	if a.recording.GEMMShare == nil {
		share = "by the reference's timings, " + share
	}
	return fmt.Sprintf("%s is estimated, not measured, to run at %s (%.2f to %.2f) on the library: %s.", name, ratio(&e.Speedup), e.Low, e.High, share)
}

// Advice says whether to deploy the library.
func (a analysis) Advice() string {
	e := a.estimate()
	switch {
	case len(a.Wrong) > 0:
		return "Do not deploy the library: it gave wrong results."
	case a.program != nil:
		return a.program.Advice()
	case !slices.ContainsFunc(a.Entries, func(e entry) bool { return e.Status == gemm.Tuned }):
		return "There is nothing to deploy for this log: no problem has a tuned kernel."
	case e != nil && e.Speedup < measure.MinGain:
		return "That is too little to deploy the library for, unless `gemmtune try` measures more."
	}
	return "Measure the program with `gemmtune try` before you deploy the library."
}

// Lead is what every report starts with: the program's gain, whether to deploy, any doubts, and what there is to say of emulation.
func (a analysis) Lead() []string {
	lead := append([]string{a.ProgramSentence(), a.Advice()}, a.Doubts...)
	if sentence := a.EmulationSentence(); sentence != "" {
		lead = append(lead, sentence)
	}
	return lead
}

// Lead is the start of the run's reports, as one paragraph.
func (r Run) Lead() string { return strings.Join(analyze(r).Lead(), " ") }

// weightedInterval is the weighted speed-up with every problem at the low end of its interval, and at the high end.
func (c comparison) weightedInterval() (low, high *float64) {
	if c.Weighted == nil {
		return nil, nil
	}
	var slowest, fastest float64
	for _, e := range c.Entries {
		slowest += e.beforeUS() / e.low()
		fastest += e.beforeUS() / e.high()
	}
	return new(min(*c.Weighted, c.BeforeUS/slowest)), new(max(*c.Weighted, c.BeforeUS/fastest))
}

// covered is the share of the logged work that the headline includes: by recorded time, or else by flops.
func (a analysis) covered() *float64 {
	work := func(e entry) float64 { return e.Weight() }
	if slices.ContainsFunc(a.Entries, func(e entry) bool { return e.RecordedSeconds > 0 }) {
		work = entry.programSeconds
	}
	var all, timed float64
	for _, e := range a.Entries {
		all += work(e)
	}
	for _, e := range a.Headline.Entries {
		timed += work(e)
	}
	if all == 0 {
		return nil
	}
	return new(min(1, timed/all))
}

// Scope says what the figures of Verdict are about.
func (a analysis) Scope() string {
	low, high := a.Headline.weightedInterval()
	if low == nil {
		return ""
	}
	return fmt.Sprintf("The weighted figure, %.2f to %.2f, is for GEMM time alone, and covers %s of the logged work.", *low, *high, percent(a.covered()))
}

// GEMMSentences are the verdict with its scope.
func (a analysis) GEMMSentences() string { return strings.TrimSpace(a.Verdict() + " " + a.Scope()) }
