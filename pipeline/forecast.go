package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/executor"
)

// printForecast says about how long the stages that are not done will take. The log must have been read.
func printForecast(run *Run, stages []Stage) {
	problems, err := fileio.ReadJSON[backend.Problems](run.Work.Problems())
	if err != nil || executor.Cluster(run.Settings.Executor) != "" { // A cluster's queue cannot be foreseen.
		return
	}
	steps := slices.DeleteFunc(plan(run, stages), func(s step) bool { return s.why == "" })
	forecaster, ok := run.Backend.(backend.Forecaster)
	if !ok {
		if len(steps) > 1 {
			run.Log.Printf("time: %s", unknownTime(run.Settings.Budget))
		}
		return
	}
	var total time.Duration
	var parts []string
	add := func(name string, d time.Duration) {
		if d > 0 {
			total += d
			parts = append(parts, name+" "+roughly(d))
		}
	}
	for _, s := range steps {
		add(s.stage.Name(), forecaster.Forecast(s.stage.Name(), len(problems.Accepted())))
	}
	if total > 0 {
		add("try", run.Settings.TryTime)
		run.Log.Printf("time: the whole run will take about %s (%s)", roughly(total), strings.Join(parts, ", "))
	}
}

func unknownTime(budget time.Duration) string {
	if budget == 0 {
		return "the search has no limit, and takes hours where it builds new kernels; --budget sets one"
	}
	return fmt.Sprintf("the whole run will take up to about %s for the search, and what the vendor's tools need to build and time", roughly(budget))
}

// roughly gives a time in the one unit that suits it.
func roughly(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", max(1, d.Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
