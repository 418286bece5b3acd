package rocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/driver"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/backend/rocm/tuning"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

const (
	defaultChunkSize = 8
	defaultTimeLimit = 4 * time.Hour
	// defaultData is rocblas-bench's default on the command line. In YAML it would take rand_int.
	defaultData = "hpl"
)

// newClientSettings are Tensile's NewClient for the values of --client that need it set.
var newClientSettings = map[string]string{"old": "0", "both": "1"}

var errNoTensile = fault.Input("there is no Tensile to run; give --tensile-ref or --tensile-path")

func newComparison(o backend.Options, bench rocblasbench.Program, g gpu.Choice) rocblasbench.Comparison {
	return rocblasbench.Comparison{
		Program: bench, Name: cmp.Or(o.Name, "problems"), Initialization: cmp.Or(o.Initialization, defaultData),
		Device: g.Index, Limit: cmp.Or(o.ROCm.TimeLimit, defaultTimeLimit), Peak: g.Peak,
	}
}

func (b *Backend) comparison() rocblasbench.Comparison {
	return newComparison(b.Options, b.bench, b.gpu)
}

func (b *Backend) tuner(part string) (*tuning.Tuner, error) {
	label, err := b.generator.Label()
	t := &tuning.Tuner{
		Work: b.Work, Log: b.Log, Tools: b.tools(), Label: label, ChunkSize: cmp.Or(b.ROCm.ChunkSize, defaultChunkSize),
		Tensile: b.sources.tensile, Comparison: b.comparison(), Part: part,
	}
	t.Search = driver.Search{
		GFX: b.gpu.GFX, Client: b.ROCm.TensileClient, Limit: t.Comparison.Limit,
		Cache: b.Work.Path("make", "tools-"+fileio.Key(fmt.Sprint(b.sources.tensile, b.hip, b.Work))+part),
	}
	if client, old := newClientSettings[b.ROCm.Client]; old {
		t.Settings = append(t.Settings, tensile.Setting{Name: "NewClient", Value: client})
	}
	return t, err
}

// Preview implements backend.Backend.
func (b *Backend) Preview(request backend.TuneRequest) ([]string, error) {
	t, err := b.tuner(request.Part)
	if err != nil {
		return nil, err
	}
	return t.Preview(request)
}

// Tune implements backend.Backend.
func (b *Backend) Tune(ctx context.Context, request backend.TuneRequest) (backend.Tuning, error) {
	t, err := b.tuner(request.Part)
	if err != nil {
		return backend.Tuning{}, err
	} else if t.Tensile == nil {
		return backend.Tuning{}, errNoTensile
	}
	return t.Tune(ctx, request)
}

// Build implements backend.Backend.
func (b *Backend) Build(ctx context.Context, request backend.BuildRequest) ([]string, error) {
	b.Base = cmp.Or(b.Base, request.Base)
	base, err := b.base()
	if err != nil {
		return nil, err
	} else if b.sources.tensile == nil {
		return nil, errNoTensile
	}
	var tuned []string
	for _, name := range request.Tuning.Logic {
		tuned = append(tuned, b.Work.Path(name))
	}
	m := library.Merger{Work: b.Work, Log: b.Log, GPU: b.gpu.GPU, Base: base, Withdrawn: request.Tuning.Withdrawn}
	files, err := m.Merge(ctx, tuned)
	if err != nil {
		return nil, err
	}
	scratch, log := b.Work.Path("make", "library"), b.Work.Path("logs", "library.log")
	b.Log.Printf("merge: building every kernel for %s, which can take an hour; its log is %s", b.gpu.GFX, log)
	built, err := b.sources.tensile.CreateLibrary(ctx, library.FinalLogicDir(b.Work, b.gpu.GPU), b.gpu.GFX, scratch, log)
	if err != nil {
		return nil, err
	}
	var winners []gemm.Problem
	for _, o := range request.Tuning.Outcomes {
		if o.Status == gemm.Tuned {
			winners = append(winners, o.Problem)
		}
	}
	if err := m.Verify(filepath.Join(built, driver.Catalog), winners); err != nil {
		return nil, err
	}
	b.Log.Printf("merge: all %d tuned problems are in %s", len(winners), driver.Catalog)
	// The folder is replaced whole: rocBLAS would prefer a lazy catalog that an earlier build left there.
	_ = os.Rename(b.Work.Library(), filepath.Join(scratch, "replaced")) // There is none in a first run.
	if err := os.MkdirAll(filepath.Dir(b.Work.Library()), 0o777); err != nil {
		return nil, err
	}
	if err := os.Rename(built, b.Work.Library()); err != nil {
		return nil, err
	}
	shipped, err := layout.Files(b.Work.Library())
	return append(files, shipped...), errors.Join(err, os.RemoveAll(scratch))
}

// EntryKey implements backend.EntryKeyer.
func (b *Backend) EntryKey(p gemm.Problem) gemm.Problem { return tensile.SelectionKey(p) }

// Validate implements backend.Backend.
func (b *Backend) Validate(ctx context.Context, outcomes []backend.Outcome, done func(backend.Timing)) error {
	d := b.comparison()
	d.Library, d.Dir = b.Work.Library(), b.Work.Path("benchmarks")
	return validate(ctx, b.Log, outcomes, done, d.Run)
}

// comparer checks and times jobs on two sides, and passes each result on.
type comparer func(context.Context, []gemm.Job, func(timing.Result) error) error

// validate has compare time the outcomes' jobs, and shows how far it is.
func validate(ctx context.Context, log *progress.Log, outcomes []backend.Outcome, done func(backend.Timing), compare comparer) error {
	jobs := make([]gemm.Job, len(outcomes))
	for i, o := range outcomes {
		jobs[i] = o.Job
	}
	var timed atomic.Int64
	defer log.Bar("validate", func() float64 { return float64(timed.Load()) / float64(max(1, len(jobs))) })()
	return compare(ctx, jobs, func(r timing.Result) error {
		timed.Add(1)
		done(r.Timing)
		return nil
	})
}
