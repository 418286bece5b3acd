package native

import (
	"cmp"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// Table is what a library serves.
type Table[P Plan] struct {
	// Exact has the winners, with their regions. Between has a plan for each size of the ranges.
	Exact, Between Logic[P]
	// Excluded are the problems that keep the reference. No region may serve them, nor in a bundle a less fitting entry.
	Excluded []gemm.Problem
}

// Merge is backend.Backend's Build, where build gives the library's files. Later logic replaces earlier: the base, the
// folder's last merge, then this run's.
func (c *Core[P]) Merge(r backend.BuildRequest, build func(Table[P]) (map[string][]byte, error)) ([]string, error) {
	merged, exact := Logic[P]{}, Logic[P]{}
	base, err := layout.YAMLFiles(r.Base)
	if err != nil {
		return nil, err
	}
	earlier, err := layout.YAMLFiles(c.Work.Merged())
	if err != nil {
		return nil, err
	}
	for _, path := range base {
		if err := c.addLogic(merged, path); err != nil {
			return nil, err
		}
	}
	for _, path := range earlier {
		if err := c.addLogic(merged, path); err != nil {
			c.Log.Warnf("earlier logic is left out: %v", err)
		}
	}
	for _, name := range r.Tuning.Logic {
		if err := c.addLogic(exact, c.Work.Path(name)); err != nil {
			return nil, err
		}
	}
	var excluded []gemm.Problem
	for _, o := range r.Tuning.Outcomes {
		if o.Status == gemm.Reference {
			delete(merged[o.Kind], o.Problem)
			excluded = append(excluded, o.Problem)
		}
	}
	c.dropRanges(merged, r.Tuning.Outcomes)
	for _, p := range r.Tuning.Withdrawn {
		delete(merged[p.Kind], p)
		delete(exact[p.Kind], p)
	}
	c.dropRegions(exact, r.Tuning.WithdrawnRegions)
	merged.Add(exact)
	c.dropForbidden(merged)
	if sharer, ok := c.Hardware.(backend.EntrySharer); ok {
		merged.shareEntries(r.Tuning.Outcomes, sharer.SharedEntry)
	}
	c.dropRegions(merged, nil)

	exactFiles, err := exact.Write(c.Work.Exact(), c.Hardware.Target())
	if err != nil {
		return nil, err
	}
	mergedFiles, err := merged.Write(c.Work.Merged(), c.Hardware.Target())
	if err != nil {
		return nil, err
	}
	between, err := c.Between(merged)
	if err != nil {
		return nil, err
	}
	files, err := build(Table[P]{merged.Exact(), between, excluded})
	if err != nil {
		return nil, err
	}
	built, err := merged.WriteLibrary(c.Work.Library(), c.Hardware.Target().Architecture, files)
	return slices.Concat(exactFiles, mergedFiles, built), err
}

// addLogic adds a file's winners, unless they won under other conditions: then nothing says that they are faster here.
func (c *Core[P]) addLogic(to Logic[P], path string) error {
	logic, conditions, err := ReadLogic(path, c.Hardware.Target().Architecture, c.Hardware.Admit, c.ParseSpace)
	if err != nil {
		return err
	}
	if slices.Equal(conditions, c.Hardware.Target().Conditions) {
		to.Add(logic)
		return nil
	}
	for _, winners := range logic {
		var stale []string
		for p := range winners {
			stale = append(stale, p.String())
		}
		slices.Sort(stale)
		if len(stale) > 0 {
			c.Log.Warnf("%s was tuned under other conditions (%s), so only what is tuned again is in the library; it held %s",
				path, strings.Join(conditions, ", "), strings.Join(stale, ", "))
		}
	}
	return nil
}

// dropForbidden removes the winners that Forbid refuses, and says so.
func (c *Core[P]) dropForbidden(l Logic[P]) {
	if c.Forbid == nil {
		return
	}
	for _, kind := range l.Kinds() {
		for _, p := range l.Problems(kind) {
			w := l[kind][p]
			reason := c.Forbid(w.Plan)
			if w.Region != nil {
				reason = cmp.Or(reason, c.Forbid(w.Region.Plan))
			}
			if reason != "" {
				c.Log.Warnf("the entry for %s, of an earlier run or of --base, is left out: %s", p, reason)
				delete(l[kind], p)
			}
		}
	}
}

// shareEntries makes the winners that share an entry with one of the outcomes agree with it, those of earlier logs too.
// They go where it keeps the reference. Else they take the plan that the report names.
func (l Logic[P]) shareEntries(outcomes []backend.Outcome, key func(gemm.Problem) gemm.Problem) {
	deciders := backend.Deciders(outcomes, key)
	for _, winners := range l {
		for p, w := range winners {
			decider, shared := deciders[key(p)]
			deciding, hasPlan := l[decider.Kind][decider.Problem]
			switch {
			case shared && decider.Status == gemm.Reference:
				delete(winners, p)
			case shared && hasPlan:
				w.Plan = deciding.Plan
				winners[p] = w
			}
		}
	}
}
