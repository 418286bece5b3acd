// Package selection chooses among the solutions that rocBLAS and hipBLASLt ship. AMD's programs search, and each winner
// is confirmed through the override file that will carry it.
//
// Each search and each confirmation is a file of its own, so a run that is killed loses only the chunk under way.
package selection

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
)

// Tuner tunes in one work folder.
type Tuner struct {
	Work   layout.Work
	Log    *progress.Log
	Target override.Target
	// Conditions are what results hold for besides a library's build: the GPU, HIP and the data.
	Conditions []backend.Fact
	Programs   Programs
	// ChunkSize is the most problems in one run of rocblas-gemm-tune.
	ChunkSize int
	// Part ends the names of scratch folders.
	Part string
}

// problem is a job on its way through tuning. Its Callers are the one library that it is tuned for.
type problem struct {
	gemm.Job
	config string
	// library is the one whose solutions run it.
	library override.Library
	// defaultMicros is the time of a call to rocBLAS.
	defaultMicros float64
	// ranking is nil until it has been searched.
	ranking *timing.Ranking
	group   *group
	// skipped says why it goes no further.
	skipped string
	// missing is the program that it is skipped for want of.
	missing error
}

func (p *problem) open() bool { return p.skipped == "" }

func (p *problem) needs(missing error) {
	if missing != nil && p.open() {
		p.missing, p.skipped = missing, missing.Error()
	}
}

// plan lists the problems of the configs, heaviest first.
func (t *Tuner) plan(request backend.TuneRequest) ([]*problem, error) {
	logged := map[gemm.Problem]gemm.Job{}
	for _, j := range request.Logged {
		logged[j.Problem] = j
	}
	var problems []*problem
	for _, c := range request.Configs {
		for _, g := range c.Groups {
			named, err := namedCaller(c, g)
			if err != nil {
				return nil, err
			}
			for _, j := range g.Jobs {
				p := &problem{Job: cmp.Or(logged[j.Problem], j), config: c.Path, library: override.HipBLASLt, skipped: Refuse(j.Problem)}
				p.Callers = cmp.Or(named, caller(p.Job))
				if p.Callers == gemm.ViaRocBLAS {
					p.library, p.skipped = override.RocBLAS, cmp.Or(p.skipped, refuseForRocBLAS(p.Problem))
				}
				p.needs(t.Programs.cannotTime(p.Callers))
				problems = append(problems, p)
			}
		}
	}
	slices.SortStableFunc(problems, func(a, b *problem) int { return gemm.HeavierFirst(a.Job, b.Job) })
	return problems, nil
}

// route asks rocBLAS where it sends the calls that it gets. It returns the failures to find out.
func (t *Tuner) route(ctx context.Context, problems []*problem) (failures []error, err error) {
	asked := slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return !p.open() || p.Callers != gemm.ViaRocBLAS })
	bench := t.Programs.RocBLAS
	bench.Dir = t.scratch()
	routes, err := bench.Routes(ctx, jobsOf(asked))
	if err != nil {
		return nil, err
	}
	for _, p := range asked {
		route := routes[p.Problem]
		p.defaultMicros = route.Micros
		switch {
		case route.Err != nil:
			failures = append(failures, p.fail("rocblas-bench could not run it", route.Err))
		case route.To == rocblasbench.ToGEMV:
			p.skipped = rocblasbench.GEMVReason
		case route.To == rocblasbench.ToHipBLASLt:
			p.library = override.HipBLASLt
		}
		p.needs(t.Programs.cannotSearch(p.library))
	}
	return failures, nil
}

// fail skips a problem for this run, and gives the error for the user.
func (p *problem) fail(what string, err error) error {
	p.skipped = what + ": " + firstLine(err)
	return fmt.Errorf("  %s: %w", p.Problem, err)
}

func jobsOf(problems []*problem) (jobs []gemm.Job) {
	for _, p := range problems {
		jobs = append(jobs, p.Job)
	}
	return jobs
}

func (t *Tuner) scratch() string { return t.Work.Path("make", "select"+t.Part) }

// libraryKey stands for all that a library's results hold for.
func (t *Tuner) libraryKey(l override.Library) string {
	parts := []string{fmt.Sprint(t.Conditions), string(l), t.Target.Build(l)}
	if l == override.HipBLASLt {
		parts = append(parts, strconv.Itoa(t.Programs.HipBLASLt.WorkspaceMiB))
	}
	return fileio.Key(parts...)
}

// Preview gives, for each config, how many of its problems are left to search. It runs nothing.
func (t *Tuner) Preview(request backend.TuneRequest) ([]string, error) {
	problems, err := t.plan(request)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, c := range request.Configs {
		left := map[gemm.Callers]int{}
		for _, p := range problems {
			searchedIn := func(l override.Library) bool { return t.storedRanking(p, l) != nil }
			if p.config == c.Path && !slices.ContainsFunc(override.Libraries, searchedIn) {
				left[p.Callers]++
			}
		}
		lines = append(lines, fmt.Sprintf("%s: %d of %d problems to search among the shipped solutions (%d call rocBLAS, %d hipBLASLt)",
			filepath.Base(c.Path), left[gemm.ViaRocBLAS]+left[gemm.ViaHipBLASLt], len(c.Jobs()), left[gemm.ViaRocBLAS], left[gemm.ViaHipBLASLt]))
	}
	return lines, nil
}
