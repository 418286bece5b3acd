package selection

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// trial is how the problems of a group did with one solution in the override file.
type trial struct {
	override.Solution
	// Verdicts are by problem ID.
	Verdicts map[string]timing.Verdict `json:"verdicts"`
}

// ignored reports whether hipBLASLt is known to have run other solutions for all the problems.
func (tr trial) ignored() bool {
	for _, v := range tr.Verdicts {
		if v.Ran == nil || *v.Ran == tr.Index {
			return false
		}
	}
	return true
}

// objection says why a problem rules a solution out, or gives "".
func (g *group) objection(tr trial, p *problem) string {
	if tr.ignored() { // Releases before ROCm 10.2 drop index 0.
		return fmt.Sprintf("%s did not take solution %d from its override file", g.library, tr.Index)
	}
	return tr.Verdicts[p.ID()].Objection(fmt.Sprint("solution ", tr.Index), string(g.library)+"'s default")
}

func (t *Tuner) trialPath(g *group, s override.Solution) string {
	var parts []string
	for _, p := range g.supported() {
		part := t.rankingKey(p, g.library)
		if p.Callers == gemm.ViaRocBLAS { // rocBLAS is timed too where it passes the call on.
			part += t.libraryKey(override.RocBLAS)
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return t.Work.Result("trial-"+string(g.library), fileio.Key(append(parts, fmt.Sprint(s.Index))...))
}

// loadTrials adds the trials that earlier runs made, as far as the group needs them.
func (t *Tuner) loadTrials(g *group) {
	for s, found := g.next(); found; s, found = g.next() {
		stored, err := fileio.ReadJSON[trial](t.trialPath(g, s))
		if err != nil || len(stored.Verdicts) != len(g.supported()) {
			return
		}
		g.trials = append(g.trials, stored)
	}
}

// confirm puts candidates on trial until each group has its answer.
func (t *Tuner) confirm(ctx context.Context, groups []*group) error {
	for {
		set := override.Set{Target: t.Target}
		onTrial := map[gemm.Problem]*groupOnTrial{}
		var jobs []gemm.Job
		for _, g := range groups {
			t.loadTrials(g)
			s, found := g.next()
			if !found {
				continue
			}
			entry, pending := g.entry(s), &groupOnTrial{g, trial{s, map[string]timing.Verdict{}}}
			set.Entries, jobs = append(set.Entries, entry), append(jobs, entry.Jobs...)
			for _, j := range entry.Jobs {
				onTrial[j.Problem] = pending
			}
		}
		if len(jobs) == 0 {
			return nil
		}
		dir := filepath.Join(t.scratch(), "trial")
		if _, err := set.Write(dir); err != nil {
			return err
		}
		overrides := timing.Overrides{Tuned: set.Variables(dir)}
		err := t.Programs.Compare(ctx, overrides, dir, jobs, func(r timing.Result) error { return t.record(onTrial[r.Problem], r) })
		if err != nil {
			return err
		}
	}
}

// groupOnTrial is a group with the trial that is under way.
type groupOnTrial struct {
	group *group
	trial trial
}

// record adds a verdict, and stores the trial once each problem has a valid one.
func (t *Tuner) record(on *groupOnTrial, r timing.Result) error {
	g, tr := on.group, on.trial
	tr.Verdicts[r.Problem.ID()] = r.Verdict()
	if r.Invalid != "" {
		g.unfinished = fmt.Sprintf("solution %d could not be confirmed on %s: %s", tr.Index, r.Problem, r.Invalid)
		g.retry = g.retry || r.Postponed
	}
	if g.unfinished != "" || len(tr.Verdicts) < len(g.supported()) {
		return nil
	}
	g.trials = append(g.trials, tr)
	return fileio.WriteJSON(t.trialPath(g, tr.Solution), tr)
}
