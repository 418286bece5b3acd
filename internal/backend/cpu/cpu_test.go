package cpu

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/conformance"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

func TestConformance(t *testing.T) {
	conformance.Suite{
		Open: func(t *testing.T, o backend.Options) backend.Backend {
			o.Cache, o.Reference = testenv.Cache(), backend.NoReference
			b, err := Open(t.Context(), o)
			if err != nil {
				t.Fatal(err)
			}
			return b
		},
		Jobs:   []gemm.Job{testenv.Job(gemm.F32, "TN", 200, 2, 300), testenv.Job(gemm.F32, "TN", 8, 8, 8)},
		Budget: 5 * time.Second,
	}.Run(t)
}

// saboteur makes CC a compiler that spoils baked kernels by the width of their tile.
func saboteur(t *testing.T) {
	t.Helper()
	script, err := filepath.Abs(filepath.Join("testdata", "saboteur.sh"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CC", "sh '"+script+"'")
}

func TestBadKernelsCostOnlyThemselves(t *testing.T) {
	saboteur(t)
	work := layout.Work(t.TempDir())
	b, err := Open(t.Context(), backend.Options{Work: work, Reference: backend.NoReference, Threads: 1, Log: progress.New(io.Discard)})
	if err != nil {
		t.Fatal(err)
	}
	job := testenv.Job(gemm.F32, "NT", 2, 130, 4)
	job.Alpha, job.Beta, job.BetaClass = 1.2, 1, gemm.BetaOne
	config := tensile.Config{Path: "sabotaged.yaml", Groups: []tensile.Group{{Kind: job.Kind, Jobs: []gemm.Job{job}, Fork: []tensile.Parameter{
		{Name: "Form", Values: []string{"baked"}},
		{Name: "ThreadTile", Values: []string{"[1, 7]", "[1, 8]", "[1, 9]", "[1, 10]", "[1, 11]", "[1, 12]"}},
	}}}}
	tuning, err := b.Tune(t.Context(), backend.TuneRequest{Configs: []tensile.Config{config}, Budget: 5 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(work.Results(), "sgemm*"))
	result, err := fileio.ReadJSON[tuner.Result](paths[0])
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]search.FailureKind{"1x7": search.Crashed, "1x8": search.Hung, "1x9": search.Wrong, "1x10": search.NoCompile, "1x11": search.Wrong, "1x12": ""}
	for _, trial := range result.Trials {
		tile := strings.Fields(trial.ID)[1]
		var got search.FailureKind
		if trial.Failure != nil {
			got = trial.Failure.Kind
		}
		if got != want[tile] {
			t.Errorf("%s: %v, want %q", trial.ID, trial.Failure, want[tile])
		}
		delete(want, tile)
	}
	if len(want) > 0 {
		t.Errorf("never tried: %v", want)
	}
	if o := tuning.Outcomes[0]; o.Status == gemm.Skipped || o.Status == gemm.Tuned && !strings.Contains(o.Solution, "1x12") {
		t.Errorf("only the sound kernel may win; got %+v", o)
	}
}

func TestRefusals(t *testing.T) {
	batch := func(ldc, stride int64) gemm.Problem {
		p := testenv.Job(gemm.F32, "NN", 4, 3, 8).Problem
		p.Batch, p.LDC, p.StrideC, p.LDD, p.StrideD = 10, ldc, stride, ldc, stride
		return p
	}
	mixed := testenv.Job(gemm.F32, "NN", 4, 4, 4).Problem
	mixed.ComputeType = gemm.F64
	for _, tc := range []struct {
		name string
		p    gemm.Problem
		want string
	}{
		{"packed batch", batch(4, 12), ""},
		{"interleaved batch", batch(40, 4), ""},
		{"overlapping results", batch(4, 11), "overlap"},
		{"integers", testenv.Job(gemm.I32, "NN", 4, 4, 4).Problem, "no i32_r kernels"},
		{"complex without a BLAS", testenv.Job(gemm.C32, "NN", 4, 4, 4).Problem, "cgemm is tuned only against a BLAS"},
		{"syrk in 16 bits", testenv.RoutineJob(gemm.SyrkLower, gemm.F16, "N", 4, 4).Problem, "syrk is not tuned in f16_r"},
		{"an unknown routine", testenv.RoutineJob("trsm", gemm.F32, "N", 4, 4).Problem, "is unknown"},
		{"more precision than the kernels have", mixed, "computed in f64_r"},
	} {
		if got := new(Backend).Refuse(tc.p); !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s: %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestOpenWritesNothing(t *testing.T) {
	work := layout.Work(filepath.Join(t.TempDir(), "work"))
	if _, err := Open(t.Context(), backend.Options{Work: work, Log: progress.New(io.Discard)}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(work.Path()); err == nil {
		t.Error("Open made the work folder")
	}
}
