package report

import (
	"encoding/json"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// summary is the content of summary.json.
type summary struct {
	Headline        string               `json:"headline"`
	Doubts          []string             `json:"doubts,omitempty"`
	Program         *Program             `json:"program,omitempty"`
	Estimate        *estimate            `json:"program_estimate,omitempty"`
	Recording       *Recording           `json:"recording,omitempty"`
	Backend         string               `json:"backend"`
	Device          string               `json:"device"`
	Reference       string               `json:"reference"`
	VendorLibrary   string               `json:"vendor_library"`
	AgainstDefault  bool                 `json:"against_default"`
	Verdict         string               `json:"verdict"`
	Weighted        *float64             `json:"speedup_weighted"`
	WeightedLow     *float64             `json:"speedup_weighted_low"`
	WeightedHigh    *float64             `json:"speedup_weighted_high"`
	Geomean         *float64             `json:"speedup_geomean"`
	Covered         *float64             `json:"covered_share"`
	DefaultWeighted *float64             `json:"default_speedup_weighted"`
	DefaultGeomean  *float64             `json:"default_speedup_geomean"`
	WrongResults    int                  `json:"wrong_results"`
	EmulateF32      bool                 `json:"emulate_f32,omitempty"`
	Emulation       gemm.EmulationErrors `json:"emulated_f32_errors,omitzero"`
	Bandwidth       float64              `json:"bandwidth_bytes_per_second,omitempty"`
	Facts           []Fact               `json:"facts"`
	Tags            []Fact               `json:"tags,omitempty"`
	Notes           []string             `json:"notes"`
	AllNotes        []string             `json:"all_notes,omitempty"`
	Problems        []entry              `json:"problems"`
	Between         []entry              `json:"between,omitempty"`
}

func (a analysis) summary() ([]byte, error) {
	low, high := a.Headline.weightedInterval()
	data, err := json.MarshalIndent(summary{
		Headline: strings.Join(append(a.Lead(), a.GEMMSentences()), " "),
		Verdict:  strings.Join(append([]string{a.Verdict()}, a.Doubts...), " "),
		Doubts:   a.Doubts, Program: a.program, Estimate: a.estimate(), Recording: a.recording,
		Backend: a.Backend, Device: a.Device, Bandwidth: a.bandwidth, Facts: a.Facts, Tags: a.Tags,
		Reference: a.Headline.Against, VendorLibrary: a.library, AgainstDefault: a.Headline.Default,
		Weighted: a.Headline.Weighted, WeightedLow: low, WeightedHigh: high, Geomean: a.Headline.Geomean,
		DefaultWeighted: a.fallback.Weighted, DefaultGeomean: a.fallback.Geomean,
		Covered: a.covered(), WrongResults: len(a.Wrong), Notes: a.Notes, AllNotes: a.UnfoldedNotes(),
		Problems: a.Entries, Between: a.allBetween, EmulateF32: a.emulateF32, Emulation: a.worstEmulation(),
	}, "", " ")
	return append(data, '\n'), err
}

// ReadSummary reads summary.json back into a Run that gives the same reports. Invalid rows come back as
// skipped, and wrong results without their timings.
func ReadSummary(path string) (Run, error) {
	const remedy = "run gemmtune with --redo=analyze to write it again"
	s, err := fileio.ReadJSON[summary](path)
	if err != nil {
		return Run{}, fault.Input("%w; %s", err, remedy)
	}
	if s.Problems == nil {
		return Run{}, fault.Input("%s has no list of problems, so it is not a gemmtune summary; %s", path, remedy)
	}
	r := Run{
		Backend: s.Backend, Device: s.Device, Reference: s.VendorLibrary, Bandwidth: s.Bandwidth, Facts: s.Facts, Tags: s.Tags,
		Notes: s.Notes, Doubts: s.Doubts, Recording: s.Recording, Program: s.Program, EmulateF32: s.EmulateF32,
	}
	if s.AllNotes != nil {
		r.Notes = s.AllNotes
	}
	for i, e := range s.Problems {
		if !slices.Contains([]gemm.Status{gemm.Tuned, gemm.Reference, gemm.Skipped}, e.Status) {
			return Run{}, fault.Input("%s: problem %d has the unknown status %q; %s", path, i+1, e.Status, remedy)
		}
		r.Rows = append(r.Rows, e.row())
	}
	for _, e := range s.Between {
		r.Between = append(r.Between, e.row())
	}
	return r, nil
}
