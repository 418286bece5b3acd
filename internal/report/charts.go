package report

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/tuning/search"
)

// spending is the time of all the calls of a problem, or of the rest. Widths are percentages of the longest bar.
type spending struct {
	Label                   string
	BeforeUS, AfterUS       float64
	BeforeWidth, AfterWidth string
}

// Spendings are those of the problems that took most time, and then that of all the others.
func (c comparison) Spendings() []spending {
	const shown = 10
	var all []spending
	longest := leastPlausible
	for i, e := range c.Entries {
		if i < shown || i == shown && len(c.Entries) == shown+1 {
			all = append(all, spending{Label: e.Label})
		} else if i == shown {
			all = append(all, spending{Label: "the other " + problems(len(c.Entries)-shown)})
		}
		s := &all[len(all)-1]
		s.BeforeUS, s.AfterUS = s.BeforeUS+e.spentUS(), s.AfterUS+float64(e.Calls)**e.TunedUS
		longest = max(longest, s.BeforeUS, s.AfterUS)
	}
	for i, s := range all {
		all[i].BeforeWidth, all[i].AfterWidth = fmt.Sprintf("%.2f", 100*s.BeforeUS/longest), fmt.Sprintf("%.2f", 100*s.AfterUS/longest)
	}
	return all
}

// climb is a search as a staircase in a square of 100, which ends at the top right.
type climb struct {
	Label, Points string
	search.Step
}

// Climbs are the searches of the problems that took most time, where the back end tells of them.
func (a analysis) Climbs() []climb {
	var all []climb
	for _, e := range slices.Concat(a.vendor.Entries, a.fallback.Entries) {
		if len(e.Search) == 0 || len(all) == chartRows {
			continue
		}
		c := climb{Label: e.Label, Step: e.Search[len(e.Search)-1]}
		var points strings.Builder
		y := 100.0
		for _, s := range e.Search {
			x, next := 100*float64(s.Candidates)/float64(c.Candidates), 100-100*s.Gain/c.Gain
			fmt.Fprintf(&points, "%.1f,%.1f %.1[1]f,%.1[3]f ", x, y, next)
			y = next
		}
		c.Points = points.String() + "100,100"
		all = append(all, c)
	}
	return all
}
