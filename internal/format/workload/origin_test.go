package workload

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// Whatever a command holds, its log reads back the same, also as Windows saves it.
func TestRecordedLogRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	text := rapid.OneOf(rapid.StringN(1, 40, -1), rapid.SampledFrom([]string{"m n k", "x\n./rocblas-bench -f gemm -m 1 -n 1 -k 1", "m,n,k"}))
	seconds := rapid.Custom(func(t *rapid.T) float64 { return float64(rapid.IntRange(0, 9999).Draw(t, "ms")) / 1000 })
	rapid.Check(t, func(t *rapid.T) {
		origin := Origin{
			Backend: "cpu", Program: text.Draw(t, "program"), BLAS: text.Draw(t, "blas"), Threads: rapid.IntRange(0, 512).Draw(t, "threads"),
			WallSeconds: seconds.Draw(t, "wall"), GEMMSeconds: seconds.Draw(t, "gemm"),
			Needs: rapid.SliceOfN(text, 1, 3).Draw(t, "needs"), Variables: rapid.SliceOfN(text, 1, 3).Draw(t, "variables"),
		}
		job := testenv.Job(gemm.F32, "NT", 5, 6, 7)
		job.Calls, job.RecordedSeconds, job.RecordedThreads = 2, seconds.Draw(t, "job"), rapid.IntRange(0, 4).Draw(t, "own threads")
		job.Callers = gemm.ViaRocBLAS
		log := origin.String() + BenchLine(job) + "\n"
		if rapid.Bool().Draw(t, "windows") {
			log = "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n")
		}
		if err := os.WriteFile(path, []byte(log), 0o666); err != nil {
			t.Fatal(err)
		}
		w, err := Read(t.Context(), path, gemm.Filter{})
		if got := ReadOrigin(path, ""); err != nil || !reflect.DeepEqual(got, origin) || len(w.Problems) != 1 || w.Problems[0] != job || len(w.Skipped) > 0 {
			t.Fatalf("%s\nreads as %+v and %+v (%v)", log, got, w, err)
		}
	})
}

func TestRanksAddUp(t *testing.T) {
	dir, job := t.TempDir(), testenv.Job(gemm.F64, "NN", 4, 4, 4)
	for name, inGEMM := range map[string]float64{"0.log": 1, "1.log": 3} {
		job.RecordedSeconds = inGEMM
		log := Origin{Backend: "cpu", Threads: 1, WallSeconds: 8, GEMMSeconds: inGEMM}.String() + BenchLine(job) + "\n"
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(log), 0o666))
	}
	w, err := Read(t.Context(), dir, gemm.Filter{})
	testenv.Must(t, err)
	if o := ReadOrigin(dir, ""); *o.GEMMShare() != 0.25 || o.Threads != 1 || w.Problems[0].RecordedSeconds != 4 {
		t.Errorf("got %+v and %+v", o, w.Problems)
	}
}
