// Package executor shares the tuning among several devices. Package cluster does so among machines.
//
// The problems are dealt to parts, and a back end tunes each as if it were all the work. Results are one file for each
// unit of work, so parts need no lock, and a later run may deal them in another way.
package executor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// sizeKey is the same for problems that must be tuned in one part, since a Tensile library or a row of an override
// file may give them one kernel.
func sizeKey(p gemm.Problem) gemm.Problem {
	kind := gemm.Kind{Routine: p.Routine, AType: p.AType, CType: p.CType, TransA: p.TransA.Real(), TransB: p.TransB.Real()}
	return gemm.Problem{Kind: kind, M: p.M, N: p.N, K: p.K}
}

// Split deals a request to at most n parts, none of them empty, so that each gets its share of the heavy problems.
func Split(r backend.TuneRequest, n int) []backend.TuneRequest {
	var jobs []gemm.Job
	for _, c := range r.Configs {
		jobs = append(jobs, c.Jobs()...)
	}
	// The log knows the calls, which some configs do not hold.
	weights := map[gemm.Problem]float64{}
	for _, j := range slices.Concat(jobs, r.Logged) {
		weights[sizeKey(j.Problem)] += j.Weight()
	}
	slices.SortStableFunc(jobs, func(a, b gemm.Job) int { return cmp.Compare(weights[sizeKey(b.Problem)], weights[sizeKey(a.Problem)]) })
	partOfKey := map[gemm.Problem]int{}
	for _, j := range jobs {
		if _, dealt := partOfKey[sizeKey(j.Problem)]; !dealt {
			turn := len(partOfKey) % (2 * n) // Parts take turns in snake order: 0, 1, ..., 1, 0.
			partOfKey[sizeKey(j.Problem)] = min(turn, 2*n-1-turn)
		}
	}
	parts := make([]backend.TuneRequest, min(n, len(partOfKey)))
	for i := range parts {
		only := func(jobs []gemm.Job) []gemm.Job {
			return slices.DeleteFunc(slices.Clone(jobs), func(j gemm.Job) bool {
				part, dealt := partOfKey[sizeKey(j.Problem)]
				return !dealt || part != i
			})
		}
		parts[i] = backend.TuneRequest{Logged: only(r.Logged), Budget: r.Budget, Part: fmt.Sprint(".part", i)}
		for _, c := range r.Configs {
			c = partOf(c, parts[i].Part, only)
			if len(c.Jobs()) > 0 {
				parts[i].Configs = append(parts[i].Configs, c)
			}
		}
	}
	return parts
}

// partOf gives the part a name of its own, and with it a folder of its own for its logic.
func partOf(c tensile.Config, suffix string, only func([]gemm.Job) []gemm.Job) tensile.Config {
	c.Path = strings.TrimSuffix(c.Path, filepath.Ext(c.Path)) + suffix + filepath.Ext(c.Path)
	c.Groups = slices.Clone(c.Groups)
	for i, g := range c.Groups {
		c.Groups[i].Jobs = only(g.Jobs)
	}
	return c
}

// Result is what came of a part.
type Result struct {
	// Name tells the user where it ran.
	Name   string
	Tuning backend.Tuning
	// Err is set where the part gave nothing.
	Err error
}

// Join gathers the parts' results. The problems of a part that failed are skipped, and it fails only if all did.
func Join(parts []backend.TuneRequest, results []Result) (backend.Tuning, error) {
	var all backend.Tuning
	failed := 0
	for i, r := range results {
		if r.Err != nil {
			failed++
			r.Tuning = backend.Tuning{Failed: r.Err}
			for _, j := range problemsOf(parts[i]) {
				r.Tuning.Outcomes = append(r.Tuning.Outcomes, backend.Outcome{Job: j, Status: gemm.Skipped, Reason: r.Name + " failed"})
			}
		}
		all.Outcomes = append(all.Outcomes, r.Tuning.Outcomes...)
		all.Logic = append(all.Logic, r.Tuning.Logic...)
		if r.Tuning.Failed != nil {
			all.Failed = errors.Join(all.Failed, fmt.Errorf("%s: %w", r.Name, r.Tuning.Failed))
		}
		if r.Tuning.Pending != "" {
			all.Pending = "some problems were left for the next run"
		}
	}
	if failed > 0 && failed == len(parts) {
		return all, all.Failed
	}
	return all, nil
}

// problemsOf lists the log's problems, and the sizes that the user has added to the configs.
func problemsOf(r backend.TuneRequest) []gemm.Job {
	jobs, logged := slices.Clone(r.Logged), map[gemm.Problem]bool{}
	for _, j := range jobs {
		logged[sizeKey(j.Problem)] = true
	}
	for _, c := range r.Configs {
		jobs = append(jobs, slices.DeleteFunc(c.Jobs(), func(j gemm.Job) bool { return logged[sizeKey(j.Problem)] })...)
	}
	return jobs
}

// Alike fails unless a machine is the same kind as the one that a run is for.
func Alike(want, got backend.Machine) error {
	values := func(m backend.Machine) map[string]string {
		all := map[string]string{}
		for _, f := range m.All() {
			all[f.Name] = f.Value
		}
		return all
	}
	a, b := values(want), values(got)
	for _, f := range slices.Concat(want.All(), got.All()) {
		if a[f.Name] != b[f.Name] {
			return fault.Input("its %s is %q, and the run's is %q; results from unlike machines are never merged", f.Name, b[f.Name], a[f.Name])
		}
	}
	return nil
}
