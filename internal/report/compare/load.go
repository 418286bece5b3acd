package compare

import (
	"os"
	"path/filepath"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/report"
)

// Load reads a run from its work folder, its folder of reports, its CSV file or its summary.
func Load(path string) (report.Run, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return report.Run{}, fault.Input("%w; name a work folder or its %s", err, report.CSVFile)
	case strings.EqualFold(filepath.Ext(path), ".json"):
		return report.ReadSummary(path)
	case !info.IsDir():
		return report.ReadCSV(path)
	}
	for _, dir := range []string{layout.Work(path).Analysis(), path} {
		if _, err := os.Stat(filepath.Join(dir, report.SummaryFile)); err == nil {
			return report.ReadSummary(filepath.Join(dir, report.SummaryFile))
		}
	}
	return report.Run{}, fault.Input("%s has no reports; name a work folder whose run has reached analyze", path)
}
