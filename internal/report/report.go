// Package report turns the timings of a run into a summary, a CSV file, a workbook, a page and a terminal table.
//
// All of them are drawn from one analysis, so they agree. A wrong result or an impossible timing enters no
// figure, and gains over gemmtune's own default solution never mix with gains over a vendor library.
// Timing and the statistics of samples are left to package measure.
package report

import (
	"fmt"
	"path/filepath"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// The files that Write makes.
const (
	WorkbookFile = "comparison.xlsx"
	CSVFile      = "comparison.csv"
	SummaryFile  = "summary.json"
	PageFile     = "report.html"
)

// Row is the outcome for one problem.
type Row struct {
	gemm.Job
	// Name stands in for the problem in a comparison, where the row is a case of a sweep.
	Name   string
	Status gemm.Status
	// Reason says why the problem was skipped, or why the reference was kept.
	Reason string
	// AgainstDefault marks a row timed against gemmtune's own default solution, since the vendor library
	// lacks the type or is absent.
	AgainstDefault bool
	// Speedup is the median of paired ratios, with its 95% interval, and TunedUS is ReferenceUS/Speedup.
	// A Reference row is timed too and may read 0.99. An interval of zeros is unknown.
	ReferenceUS, TunedUS, Speedup, SpeedupLow, SpeedupHigh float64
	// Verified says that the delivered result passed its check. A timed row without it is a wrong result.
	Verified bool
	// PeakGFlops is the most that the device can do on this type, or 0 if unknown. A rate clearly above
	// it makes the row invalid.
	PeakGFlops float64
	// Solution holds the winning parameters.
	Solution string
	// Emulation is set where the tuned kernel builds f32 from narrower pieces.
	Emulation *gemm.EmulationErrors
	// SuitsEmulation marks a large f32 product on a device that has such kernels.
	SuitsEmulation bool
	// Search tells how the search went. It may be empty.
	Search []search.Step
	// ReferenceData and TunedData name the data that each side was timed on, such as rand_int. Where they
	// differ the row is invalid. Both may be empty where the sides share their buffers.
	ReferenceData, TunedData string
}

// Fact is one thing known about the hardware, the versions or the settings.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Run is everything that the reports say.
type Run struct {
	// Reference names the vendor library.
	Backend, Device, Reference string
	Facts                      []Fact
	// Bandwidth is the bytes a second at which the device reads its memory, or 0.
	Bandwidth float64
	// EmulateF32 says that the flag of that name was in effect.
	EmulateF32 bool
	// Tags are the user's own columns.
	Tags []Fact
	Rows []Row
	// Between are sizes that a range serves but that were never searched. They are reported apart.
	Between []Row
	// Notes are further lines for the reader, such as the log lines that were skipped.
	Notes []string
	// Doubts are sentences on why the figures may mislead. They stand in the headline.
	Doubts []string
	// Recording is nil where the log does not say how long its program ran, and Program where nothing was measured.
	Recording *Recording
	Program   *Program
	// Changes has a later run's speed over this one's, where their libraries were timed in turns. No report stores it.
	Changes map[gemm.Problem]measure.Interval
}

// Write puts the four reports in dir and returns their paths. The same Run gives the same bytes.
func (r Run) Write(dir string) (paths []string, err error) {
	a := analyze(r)
	for _, file := range []struct {
		name   string
		render func() ([]byte, error)
	}{
		{WorkbookFile, a.workbook}, {CSVFile, a.csv}, {SummaryFile, a.summary}, {PageFile, a.page},
	} {
		path := filepath.Join(dir, file.name)
		data, err := file.render()
		if err != nil {
			return paths, fmt.Errorf("cannot make %s: %w", path, err)
		}
		if err := fileio.Write(path, data); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
