package rocm

import (
	"cmp"
	"context"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/efficiency"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/selection"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
)

// Provision implements backend.Provisioner. There is nothing to fetch.
func (s *Selector) Provision(context.Context) ([]string, error) {
	s.Log.Printf("provision: choosing among the shipped solutions of %s for %s", s.Machine().Reference, s.gpu.GPU)
	return []string{methodPath(s.Work)}, adoptMethod(s.Work, flags.Select)
}

func (s *Selector) tuner(part string) *selection.Tuner {
	conditions := append(s.conditions(), backend.Fact{Name: "device", Value: s.gpu.String()},
		backend.Fact{Name: "--initialization", Value: s.programs.RocBLAS.Initialization})
	return &selection.Tuner{
		Work: s.Work, Log: s.Log, Target: s.target, Conditions: conditions, Programs: s.programs,
		ChunkSize: cmp.Or(s.ROCm.ChunkSize, defaultChunkSize), Part: part,
	}
}

// Preview implements backend.Backend.
func (s *Selector) Preview(request backend.TuneRequest) ([]string, error) {
	return s.tuner(request.Part).Preview(request)
}

// Tune implements backend.Backend.
func (s *Selector) Tune(ctx context.Context, request backend.TuneRequest) (backend.Tuning, error) {
	return s.tuner(request.Part).Tune(ctx, request)
}

// Build implements backend.Backend.
func (s *Selector) Build(_ context.Context, request backend.BuildRequest) ([]string, error) {
	set, files, err := selection.Build(s.Work, s.target, request.Tuning)
	if err == nil {
		s.Log.Printf("merge: the override files have %s", english.Plural(len(set.Entries), "entry", ""))
	}
	return files, err
}

// EntryKey implements backend.EntryKeyer.
func (s *Selector) EntryKey(p gemm.Problem) gemm.Problem { return cmp.Or(s.entryOf[p], p) }

// Validate implements backend.Backend.
func (s *Selector) Validate(ctx context.Context, outcomes []backend.Outcome, done func(backend.Timing)) error {
	set, err := override.Read(s.Work.Library())
	if err != nil {
		return err
	}
	s.entryOf = map[gemm.Problem]gemm.Problem{}
	for _, e := range set.Entries {
		for _, j := range e.Jobs {
			s.entryOf[j.Problem] = e.Jobs[0].Problem
		}
	}
	return validate(ctx, s.Log, outcomes, done, func(ctx context.Context, jobs []gemm.Job, each func(timing.Result) error) error {
		return s.programs.Compare(ctx, timing.Overrides{Tuned: set.Variables(s.Work.Library())}, s.Work.Path("benchmarks"), jobs, each)
	})
}

// AfterReport writes the efficiency tables. The analyze stage calls it.
func (s *Selector) AfterReport(_ context.Context, rows []report.Row) ([]string, error) {
	return efficiency.Write(s.Work.Analysis(), s.programs.RocBLAS.Name, rows)
}

// Usage implements backend.Backend. It names exec first, since only that notices an upgrade.
func (s *Selector) Usage() string {
	usage := "gemmtune exec " + shell.Path(s.Work.Path()) + " -- COMMAND"
	if set, _ := override.Read(s.Work.Library()); len(set.Entries) > 0 {
		usage += "\n     or  " + strings.Join(set.Variables(shell.Join(s.Work.Library())), " ") + " COMMAND"
	}
	return usage
}
