package cpu

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/backend/cpu/space"
	"gemmtune/internal/cc"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tensile"
	"gemmtune/internal/tuner"
)

func (b *Backend) tuner(r backend.TuneRequest) *tuner.Tuner {
	t := &tuner.Tuner{
		Work: b.Work, Log: b.Log, Budget: cmp.Or(r.Budget, b.DefaultBudget()),
		Conditions: []string{cmp.Or(b.Initialization, "hpl")},
	}
	for _, fact := range b.Machine().All() {
		t.Conditions = append(t.Conditions, fact.Value)
	}
	return t
}

// Preview implements backend.Backend.
func (b *Backend) Preview(r backend.TuneRequest) ([]string, error) {
	var lines []string
	for _, c := range r.Configs {
		tasks, err := b.tasks(c)
		if err != nil {
			return nil, err
		}
		if len(tasks) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d of %d sizes to tune, by guided search among %.3g candidates",
				filepath.Base(c.Path), b.tuner(r).Pending(tasks), len(tasks), tasks[0].Space.Size()))
		}
	}
	return lines, nil
}

// Tune implements backend.Backend.
func (b *Backend) Tune(ctx context.Context, r backend.TuneRequest) (backend.Tuning, error) {
	var tasks []tuner.Task
	var problems []gemm.Problem
	for _, c := range r.Configs {
		more, err := b.tasks(c)
		if err != nil {
			return backend.Tuning{}, err
		}
		tasks = append(tasks, more...)
	}
	for _, task := range tasks {
		problems = append(problems, task.Problem)
	}
	d, err := b.device(ctx, problems)
	if err != nil {
		return backend.Tuning{}, err
	}
	if err := b.buildDrivers(ctx, problems); err != nil {
		return backend.Tuning{}, err
	}
	t := b.tuner(r)
	t.Device = d
	outcomes, err := t.Run(ctx, tasks)
	if err != nil {
		return backend.Tuning{}, err
	}
	return b.writeLogic(r.Configs, outcomes)
}

// buildDrivers builds what every candidate needs before the clock starts. A compiler that cannot is an error here,
// not a long list of failed candidates.
func (b *Backend) buildDrivers(ctx context.Context, problems []gemm.Problem) error {
	units, seen := map[string]cc.Unit{}, map[gemm.DType]bool{}
	for _, p := range problems {
		if !seen[p.AType] {
			seen[p.AType] = true
			maps.Copy(units, b.generator.Generate(p, kernel.Default(b.machine.ISA, p.Kind, b.Threads)).Units)
		}
	}
	return b.generator.Loadable(ctx, units)
}

func (b *Backend) writeLogic(configs []tensile.Config, outcomes []tuner.Outcome) (backend.Tuning, error) {
	var tuning backend.Tuning
	winners := map[gemm.Problem]library.Winner{}
	for _, o := range outcomes {
		tuning.Outcomes = append(tuning.Outcomes, o.Outcome)
		if o.Winner == nil {
			continue
		}
		plan, err := space.Guide{Machine: b.machine, Problem: o.Problem}.Fit(o.Winner.Candidate)
		if err != nil {
			return tuning, fmt.Errorf("the stored winner of %s is damaged (%w); run with --redo=tune", o.Problem, err)
		}
		winners[o.Problem] = library.Winner{Plan: plan, GFlops: o.Flops() / o.Seconds / 1e9}
	}
	for _, c := range configs {
		logic := library.Logic{}
		for _, j := range c.Jobs() {
			logic.Add(library.Logic{j.Kind: nil})
			if w, won := winners[j.Problem]; won {
				logic[j.Kind][j.Problem] = w
			}
		}
		paths, err := logic.Write(b.Work.Logic(c.Path), b.target())
		if err != nil {
			return tuning, err
		}
		for _, path := range paths {
			tuning.Logic = append(tuning.Logic, b.Work.Rel(path))
		}
	}
	return tuning, nil
}
