package report

import (
	"fmt"
	"strings"

	"gemmtune/internal/tuning/search"
)

// timeBar is the time of all the calls of a problem, or of the rest. Widths are percentages of the longest bar.
type timeBar struct {
	Label                   string
	BeforeUS, AfterUS       float64
	BeforeWidth, AfterWidth string
}

// TimeBars are for the problems that took most time, and then one for all the others.
func (c comparison) TimeBars() []timeBar {
	const shown = 10
	var bars []timeBar
	longest := minPlausible
	for i, e := range c.Entries {
		if i < shown || len(c.Entries) == shown+1 {
			bars = append(bars, timeBar{Label: e.Label})
		} else if i == shown {
			bars = append(bars, timeBar{Label: "the other " + problems(len(c.Entries)-shown)})
		}
		bar := &bars[len(bars)-1]
		bar.BeforeUS += e.beforeUS()
		bar.AfterUS += e.afterUS()
		longest = max(longest, bar.BeforeUS, bar.AfterUS)
	}
	for i, bar := range bars {
		bars[i].BeforeWidth = fmt.Sprintf("%.2f", 100*bar.BeforeUS/longest)
		bars[i].AfterWidth = fmt.Sprintf("%.2f", 100*bar.AfterUS/longest)
	}
	return bars
}

// searchCurve draws the best gain against the candidates tried, in a square of side 100. Step is the last step.
type searchCurve struct {
	Label, Points string
	search.Step
}

// SearchCurves are for the problems that took most time, where the back end recorded the search.
func (a analysis) SearchCurves() []searchCurve {
	var all []searchCurve
	for _, e := range a.verified() {
		if len(e.Search) == 0 || len(all) == chartRows {
			continue
		}
		c := searchCurve{Label: e.Label, Step: e.Search[len(e.Search)-1]}
		var points strings.Builder
		y := 100.0
		for _, s := range e.Search {
			x := 100 * float64(s.Candidates) / float64(c.Candidates)
			next := 100 - 100*s.Gain/c.Gain
			fmt.Fprintf(&points, "%.1f,%.1f %.1[1]f,%.1[3]f ", x, y, next)
			y = next
		}
		c.Points = points.String() + "100,100"
		all = append(all, c)
	}
	return all
}
