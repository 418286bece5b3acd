// Package conformance is the one suite that every back end must pass. It holds each to the comments on
// backend.Backend, through that interface alone.
package conformance

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// Suite is a back end with work that it can do.
type Suite struct {
	// Open opens the back end, ready to tune.
	Open func(*testing.T, backend.Options) backend.Backend
	// Jobs are of one kind, heaviest first, and at least one of them can be made faster.
	Jobs   []gemm.Job
	Budget time.Duration
	// Holds reports whether the library in a folder has a problem. By default its catalog is asked.
	Holds func(t *testing.T, dir string, p gemm.Problem) bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run takes the back end through a whole run.
func (s Suite) Run(t *testing.T) {
	work := layout.Work(filepath.Join(t.TempDir(), "work"))
	b := s.Open(t, backend.Options{Work: work, Log: progress.New(io.Discard), Budget: s.Budget})
	defer func() { must(t, b.Close()) }()
	if m := b.Machine(); m.Device == "" || m.Reference == "" || b.Usage() == "" {
		t.Errorf("the back end does not describe itself: %+v, usage %q", m, b.Usage())
	}
	s.refuseUnknown(t, b)
	request := backend.TuneRequest{Configs: []tensile.Config{s.config(t, b, work)}, Budget: s.Budget}
	if lines, err := b.Preview(request); err != nil || len(lines) == 0 || len(results(t, work)) > 0 {
		t.Errorf("Preview must tell of the work and do none: %q, %v", lines, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := b.Tune(cancelled, request); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted Tune gave %v", err)
	}
	tuning := s.tune(t, b, work, request)
	s.build(t, b, work, tuning)
	s.validate(t, b, work, tuning)
}

// refuseUnknown makes sure that a type, epilogue or routine that the back end has never heard of is not run as another.
func (s Suite) refuseUnknown(t *testing.T, b backend.Backend) {
	withType, withEpilogue, withRoutine := s.Jobs[0].Problem, s.Jobs[0].Problem, s.Jobs[0].Problem
	withType.AType, withType.BType = "f4_r", "f4_r"
	withEpilogue.Epilogue = "swish"
	withRoutine.Routine = "trsm"
	for _, p := range []gemm.Problem{withType, withEpilogue, withRoutine} {
		if b.Refuse(p) == "" {
			t.Errorf("%+v is not refused", p)
		}
	}
}

// config goes through a file, as it does between stages.
func (s Suite) config(t *testing.T, b backend.Backend, work layout.Work) tensile.Config {
	for _, j := range s.Jobs {
		if reason := b.Refuse(j.Problem); reason != "" {
			t.Fatalf("%s is refused: %s", j.Problem, reason)
		}
	}
	kind := s.Jobs[0].Kind
	c, err := b.Config(kind, s.Jobs)
	must(t, err)
	text, err := c.Encode()
	must(t, err)
	path := filepath.Join(work.Configs(), b.ConfigName(kind))
	must(t, fileio.Write(path, text))
	c, err = tensile.ReadConfig(path)
	must(t, err)
	if len(c.Jobs()) != len(s.Jobs) {
		t.Fatalf("the config holds %d of %d problems", len(c.Jobs()), len(s.Jobs))
	}
	return c
}

func results(t *testing.T, work layout.Work) map[string]string {
	paths, err := layout.Files(work.Results())
	must(t, err)
	digests := map[string]string{}
	for _, path := range paths {
		digests[path], err = fileio.Digest(path)
		must(t, err)
	}
	return digests
}

func (s Suite) tune(t *testing.T, b backend.Backend, work layout.Work, request backend.TuneRequest) backend.Tuning {
	tuning, err := b.Tune(t.Context(), request)
	must(t, err)
	if len(tuning.Outcomes) != len(s.Jobs) || !slices.ContainsFunc(tuning.Outcomes, func(o backend.Outcome) bool { return o.Status == gemm.Tuned }) {
		t.Fatalf("want an outcome for each of %d problems, and a winner; got %+v", len(s.Jobs), tuning.Outcomes)
	}
	for _, o := range tuning.Outcomes {
		if o.Status == gemm.Tuned && o.Solution == "" || o.Status != gemm.Tuned && o.Reason == "" {
			t.Errorf("%s is %s, with nothing to say how or why", o.Problem, o.Status)
		}
	}
	kept := results(t, work)
	again, err := b.Tune(t.Context(), request)
	must(t, err)
	if len(kept) == 0 || !maps.Equal(kept, results(t, work)) || !slices.Equal(again.Logic, tuning.Logic) {
		t.Errorf("a second Tune must find its results kept, and repeat nothing")
	}
	return tuning
}

func (s Suite) build(t *testing.T, b backend.Backend, work layout.Work, tuning backend.Tuning) {
	files, err := b.Build(t.Context(), backend.BuildRequest{Tuning: tuning})
	must(t, err)
	for _, path := range files {
		_, err := os.Stat(path)
		must(t, err)
	}
	if s.Holds == nil {
		s.Holds = catalogHolds
	}
	for _, o := range tuning.Outcomes {
		if o.Status == gemm.Tuned && !s.Holds(t, work.Library(), o.Problem) {
			t.Errorf("%s was tuned, but is not in the library", o.Problem)
		}
	}
}

func catalogHolds(t *testing.T, dir string, p gemm.Problem) bool {
	listed, err := catalog.Read(dir)
	must(t, err)
	return slices.ContainsFunc(listed.Tables, func(table catalog.Table) bool { return listed.Has(table.Processor, p) })
}

func (s Suite) validate(t *testing.T, b backend.Backend, work layout.Work, tuning backend.Tuning) {
	outcomes := slices.DeleteFunc(tuning.Outcomes, func(o backend.Outcome) bool { return o.Status == gemm.Skipped })
	timed := map[gemm.Problem]bool{}
	must(t, b.Validate(t.Context(), outcomes, func(timing backend.Timing) {
		timed[timing.Problem] = true
		if timing.Wrong != "" || timing.Invalid != "" {
			t.Errorf("%s: %+v", timing.Problem, timing.Check)
		} else if len(timing.Tuned) < measure.MinPairs || len(timing.Tuned) != len(timing.Reference) || slices.Min(timing.Tuned) <= 0 {
			t.Errorf("%s: the samples are no pairs of times: %v and %v", timing.Problem, timing.Reference, timing.Tuned)
		}
	}))
	for _, o := range outcomes {
		if !timed[o.Problem] {
			t.Errorf("%s was not validated", o.Problem)
		}
	}
	if timer, ok := b.(backend.BaselineTimer); ok {
		timeAgainstCopy(t, timer, work, outcomes[:1])
	}
}

// timeAgainstCopy has the built library stand for an earlier one too.
func timeAgainstCopy(t *testing.T, b backend.BaselineTimer, work layout.Work, outcomes []backend.Outcome) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(work.Library())))
	baseline, err := b.OpenBaseline(t.Context(), dir)
	must(t, err)
	defer baseline.Close()
	visits, err := baseline.Visit(t.Context(), outcomes)
	must(t, err)
	if pairs, _ := visits[0].Join(); pairs.Len() == 0 || slices.Min(slices.Concat(pairs.Old, pairs.New)) <= 0 {
		t.Errorf("%s: the baseline's samples are no pairs of times: %v", outcomes[0].Problem, pairs)
	}
}
