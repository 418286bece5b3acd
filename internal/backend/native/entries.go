package native

import (
	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// builtLogic reads the logic that the library was built from.
func (c *Core[P]) builtLogic() (Logic[P], error) {
	paths, err := layout.YAMLFiles(c.Work.Merged())
	if err != nil {
		return nil, err
	}
	all := Logic[P]{}
	for _, path := range paths {
		l, _, err := ReadLogic(path, c.Hardware.Target().Architecture, c.Hardware.Admit, c.ParseSpace)
		if err != nil {
			return nil, err
		}
		all.Add(l)
	}
	return all, nil
}

// EntryChecks implements backend.EntryLister.
func (c *Core[P]) EntryChecks() (checks []backend.Outcome, err error) {
	l, err := c.builtLogic()
	for _, kind := range l.Kinds() {
		for _, p := range l.Problems(kind) {
			checks = append(checks, backend.CheckOf(p, p))
			if l[kind][p].Region == nil {
				continue
			}
			region := gemm.Region{Centre: p, Bounds: l[kind][p].Region.Bounds}
			if sample := sampleOf(region); region.Holds(sample) {
				checks = append(checks, backend.CheckOf(sample, p))
			}
		}
	}
	return checks, err
}

// Entries implements backend.Verifier.
func (c *Core[P]) Entries() (problems []gemm.Problem, err error) {
	l, err := c.builtLogic()
	for _, kind := range l.Kinds() {
		for _, p := range l.Problems(kind) {
			problems = append(problems, p)
			if region := l[kind][p].Region; region != nil {
				around := gemm.Region{Centre: p, Bounds: region.Bounds}
				problems = append(problems, around.At(region.Low), around.At(region.High))
			}
			if reach := l[kind][p].Reach; reach != nil && reach.Range(p).Count() > 1 {
				r := reach.Range(p)
				problems = append(problems, r.At(r.Low))
			}
		}
	}
	return problems, err
}
