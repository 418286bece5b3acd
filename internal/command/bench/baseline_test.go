package bench

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/backend"
	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/tuning/measure"
)

func TestTheGateReadsWhatASweepWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sweep.csv")
	rapid.Check(t, func(t *rapid.T) {
		pick := func(values ...string) []string { return []string{rapid.SampledFrom(values).Draw(t, "value")} }
		number := func(least int) []string {
			return []string{strconv.Itoa(rapid.IntRange(least, 1<<30).Draw(t, "number"))}
		}
		c, err := plan.Lists{
			"function": {rapid.SampledFrom(blas.Routines).Draw(t, "routine").Name}, "precision": pick("c", "z"), "transb": pick("N", "T", "C"),
			"side": pick("L", "R"), "uplo": pick("L", "U"), "diag": pick("N", "U"), "m": number(1), "n": number(1), "k": number(1),
			"lda": pick("+0", "+7"), "offb": number(0), "offc": number(0), "batch": number(1), "alpha": pick("1", "-0.1", "1e-30", "-1+2i"), "beta": pick("0", "-2.0"),
		}.Only()
		if err != nil {
			t.Skip("herk has no complex alpha")
		}
		s, err := Options{Output: path, Timeout: 1, Label: rapid.String().Draw(t, "label"), Seed: rapid.Uint64().Draw(t, "seed")}.settle()
		if err != nil {
			t.Fatal(err)
		}
		name := pick("reference", "-work", `a,"b"`, "=x;@y")[0]
		want := result{Case: c, library: &library{BenchLibrary: backend.BenchLibrary{Name: name}}, status: passed, samples: 9, seconds: measure.Interval{Median: 2, Low: 1, High: 4}}
		file, err := s.openCSV()
		if err == nil {
			err = file.add(&machine{backend: "cpu", BenchMachine: backend.BenchMachine{Threads: 3, Peak: func(blas.Case) float64 { return 0 }}}, []result{want})
		}
		if data, _ := os.ReadFile(path); err == nil && rapid.Bool().Draw(t, "saved on Windows") {
			err = os.WriteFile(path, []byte("\ufeffA title\r\n\r\n"+strings.ReplaceAll(string(data), "\n", "\r\n")), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		b, err := readBaseline(path)
		if err != nil || b.rows[c][name].seconds != want.seconds || b.seed != s.Seed || b.threads != 3 {
			t.Fatalf("%s reads as %+v, %v", c, b, err)
		}
	})
}
