package native

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/tuner"
)

func (c *Core[P]) tuner(r backend.TuneRequest) *tuner.Tuner {
	conditions := func(m backend.Machine) []string {
		values := []string{cmp.Or(c.Initialization, "hpl")}
		for _, fact := range m.All() {
			values = append(values, fact.Value)
		}
		return values
	}
	t := &tuner.Tuner{
		Work: c.Work, Log: c.Log, Budget: cmp.Or(r.Budget, c.DefaultBudget()), ProblemBudget: c.ProblemBudget, NoRegions: c.NoRanges,
		Conditions: conditions(c.Hardware.Machine()),
	}
	if c.MachineFor != nil {
		t.ConditionsFor = func(k gemm.Kind) []string { return conditions(c.MachineFor(k)) }
	}
	return t
}

// addRecorded gives tasks what the log knows of their problems and a config does not.
func addRecorded(tasks []tuner.Task, logged []gemm.Job) {
	jobs := map[gemm.Problem]gemm.Job{}
	for _, j := range logged {
		jobs[j.Problem] = j
	}
	for i, task := range tasks {
		tasks[i].RecordedSeconds = jobs[task.Problem].RecordedSeconds
		tasks[i].RecordedThreads = jobs[task.Problem].RecordedThreads
	}
}

// Preview implements backend.Backend.
func (c *Core[P]) Preview(r backend.TuneRequest) ([]string, error) {
	var lines []string
	for _, config := range r.Configs {
		tasks, err := c.Tasks(config)
		if err != nil {
			return nil, err
		}
		addRecorded(tasks, r.Logged)
		if len(tasks) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d of %d sizes to tune, by guided search among %.3g candidates",
				filepath.Base(config.Path), c.tuner(r).Pending(tasks), len(tasks), tasks[0].Space.Size()))
		}
	}
	return lines, nil
}

// Search is backend.Backend's Tune, on the device that open makes ready for the problems.
func (c *Core[P]) Search(ctx context.Context, r backend.TuneRequest, open func([]gemm.Problem) (tuner.Device, error)) (backend.Tuning, error) {
	tasks, err := c.Tasks(r.Configs...)
	if err != nil {
		return backend.Tuning{}, err
	}
	addRecorded(tasks, r.Logged)
	problems := make([]gemm.Problem, len(tasks))
	for i, task := range tasks {
		problems[i] = task.Problem
		tasks[i].SameAlignment = c.SameAlignment
	}
	t := c.tuner(r)
	start := time.Now()
	if t.Device, err = open(problems); err != nil {
		return backend.Tuning{}, err
	}
	t.Setup = time.Since(start)
	tasks = append(tasks, c.variantTasks(tasks)...)
	if c.SplitsSkinnyRegions && !c.NoRanges {
		tasks = append(tasks, upperHalfTasks(tasks)...)
	}
	outcomes, err := t.Run(ctx, tasks)
	if err != nil {
		return backend.Tuning{}, err
	}
	tuning, err := c.writeLogic(r.Configs, splitRegions(outcomes))
	postponed := slices.DeleteFunc(outcomes, func(o tuner.Outcome) bool { return !o.Postponed })
	if len(postponed) > 0 {
		tuning.Pending = "the machine lacked memory for " + english.Plural(len(postponed), "problem", "")
		c.Log.Warnf("%s, such as %s; the same command tries again", tuning.Pending, postponed[0].Problem)
	}
	return tuning, err
}

func (c *Core[P]) writeLogic(configs []tensile.Config, outcomes []tuner.Outcome) (backend.Tuning, error) {
	var tuning backend.Tuning
	// winners are by the logged problem whose config gets them.
	winners := map[gemm.Problem]Logic[P]{}
	regions, taken := map[gemm.Problem][]backend.Region{}, map[gemm.Problem]bool{}
	for _, o := range outcomes {
		taken[o.Problem] = true
	}
	for _, o := range outcomes {
		owner := cmp.Or(o.VariantOf, o.Problem)
		switch {
		case o.IsLogged():
			tuning.Outcomes = append(tuning.Outcomes, backend.Outcome{
				Job: o.Job, Status: o.Status, Reason: o.Reason, Solution: o.Solution, Search: o.Search, Centre: o.Centre,
			})
		case o.Winner == nil && o.Reason != "":
			regions[owner] = append(regions[owner], backend.Region{Region: gemm.Region{Centre: o.Problem}, Reason: o.Reason})
		}
		if o.Winner == nil {
			continue
		}
		plan, err := c.Hardware.Fit(o.Job, o.Winner.Candidate)
		if err != nil {
			return tuning, fmt.Errorf("the stored winner of %s is damaged (%w); run with --redo=tune", o.Problem, err)
		}
		w := Winner[P]{Plan: plan, GFlops: o.Flops() / o.Seconds / 1e9}
		if o.Winner.Probed > 0 && !c.NoRanges {
			region, err := c.addRegion(&w, o, taken)
			if err != nil {
				return tuning, err
			}
			regions[owner] = append(regions[owner], region)
		}
		if !o.IsLogged() && w.Region == nil {
			continue // Nothing would validate it.
		}
		if winners[owner] == nil {
			winners[owner] = Logic[P]{}
		}
		winners[owner].Add(Logic[P]{o.Kind: {o.Problem: w}})
	}
	for i, o := range tuning.Outcomes {
		tuning.Outcomes[i].Regions = regions[o.Problem]
	}
	for _, config := range configs {
		logic := Logic[P]{}
		for _, j := range config.Jobs() {
			logic.Add(Logic[P]{j.Kind: nil})
			logic.Add(winners[j.Problem])
		}
		paths, err := logic.Write(c.Work.Logic(config.Path), c.Hardware.Target())
		if err != nil {
			return tuning, err
		}
		for _, path := range paths {
			tuning.Logic = append(tuning.Logic, c.Work.Rel(path))
		}
	}
	return tuning, nil
}
