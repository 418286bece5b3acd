package pipeline

import (
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
)

// The types of two released fields, which the pipeline carries for the analyze stage and never reads. No other file
// here may import a report.
type (
	gateOptions = compare.Options
	earlierRun  = report.Run
)
