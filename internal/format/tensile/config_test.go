package tensile_test

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawConfig(t *rapid.T) tensile.Config {
	dtype := rapid.SampledFrom([]gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16, gemm.C64, gemm.I8}).Draw(t, "type")
	ops := rapid.StringMatching("[NTC][NTC]").Draw(t, "ops")
	size := rapid.Int64Range(1, gemm.MaxDimension)
	jobs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) gemm.Job {
		j := testenv.Job(dtype, ops, size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k"))
		j.Batch, j.LDA, j.StrideA, j.StrideC, j.Calls = size.Draw(t, "batch"), size.Draw(t, "lda"), gemm.Omitted, size.Draw(t, "stride"), size.Draw(t, "calls")
		j.Alpha, j.Beta = gemm.Scalar(rapid.Float64().Draw(t, "alpha")), gemm.Scalar(rapid.SampledFrom([]float64{0, 1, 1e-5}).Draw(t, "beta"))
		j.BetaClass = gemm.ClassOf(j.Beta, 0)
		j.Problem = j.Normal()
		return j
	}), 1, 5).Draw(t, "jobs")
	fork := []tensile.Parameter{{Name: "ThreadTile", Values: []string{"[2, 6]", "[3, 4]"}}}
	return tensile.Config{Groups: []tensile.Group{{Name: "all", Kind: jobs[0].Kind, Fork: fork, Jobs: jobs}}}
}

func TestConfigsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawConfig(t)
		text, err := c.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if rapid.Bool().Draw(t, "saved on Windows") {
			text = []byte("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))
		}
		back, err := tensile.ParseConfig("c.yaml", text)
		if err != nil || !reflect.DeepEqual(back.Jobs(), c.Jobs()) || back.Groups[0].Name != "all" ||
			!slices.Equal(back.Groups[0].Fork[0].Values, c.Groups[0].Fork[0].Values) {
			t.Fatalf("%v\n%s\n%+v", err, text, back)
		}
	})
}

func TestDamagedConfigsNameTheFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, _ := drawConfig(t).Encode()
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		text = slices.Replace(text, at, min(len(text), at+rapid.IntRange(0, 30).Draw(t, "cut")), []byte(rapid.StringMatching(`[-\[\]{}:,*&\n 0a]{0,3}`).Draw(t, "put"))...)
		if _, err := tensile.ParseConfig("c.yaml", text); err != nil && (fault.ExitStatus(err) != fault.ExitInput || !strings.HasPrefix(err.Error(), "c.yaml")) {
			t.Fatalf("%v\n%s", err, text)
		}
	})
}

const edited = `# my notes
BenchmarkProblems:
- - {OperationType: GEMM, DataType: s, TransposeB: false}
  - ForkParameters:
    - DepthU: [8]   # mine
    BenchmarkFinalParameters:
    - ProblemSizes:
      - {Exact: [1, 1, 1, 1, 1, 1, 1, 1], Alpha: 1, Beta: 0, Calls: 1}
  - ForkParameters:
    - DepthU: [16]
    BenchmarkFinalParameters:
    - ProblemSizes:
      - {Exact: [2, 2, 1, 2, 2, 2, 2, 2], Alpha: 1, Beta: 0, Calls: 1}
`

func TestRewriteChangesOnlySizes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(edited), 0o666); err != nil {
		t.Fatal(err)
	}
	cube := func(n int64) gemm.Job { return testenv.Job(gemm.F32, "NN", n, n, n) }
	rewrite := func(jobs ...gemm.Job) string {
		text, err := tensile.Config{Groups: []tensile.Group{{Kind: jobs[0].Kind, Jobs: jobs}}}.Rewrite(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	if got := rewrite(cube(1), cube(2)); got != edited {
		t.Errorf("the same sizes changed the file:\n%s", got)
	}
	text := rewrite(cube(3), cube(2))
	c, err := tensile.ParseConfig(path, []byte(text))
	if err != nil || !slices.Equal(c.Groups[0].Jobs, []gemm.Job{cube(3)}) || !slices.Equal(c.Groups[1].Jobs, []gemm.Job{cube(2)}) ||
		!strings.Contains(text, "# my notes") || !strings.Contains(text, "DepthU: [8] # mine") {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestConfigErrors(t *testing.T) {
	for _, tc := range []struct{ old, new, want string }{
		{"DepthU: [8]", "DepthU: 8", "c.yaml:5: DepthU needs a list"},
		{"[1, 1, 1, 1, 1, 1, 1, 1]", "[1, 0, 1, 1]", "c.yaml:8: every number"},
		{"[1, 1, 1, 1, 1, 1, 1, 1]", "[1, 1, 1]", "c.yaml:8: a size must be"},
		{"Calls", "Cals", `c.yaml:8: the key "Cals" is unknown`},
		{"DataType: s", "DataType: q", `c.yaml:3: the data type "q"`},
		{"Calls", "Epilogue: swirl, Calls", `c.yaml:8: the Epilogue "swirl" is unknown`},
		{"ForkParameters", "ForkParams", "c.yaml:4: the key"},
	} {
		_, err := tensile.ParseConfig("c.yaml", []byte(strings.Replace(edited, tc.old, tc.new, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %s", tc.new, err, tc.want)
		}
	}
}

func TestTypeTags(t *testing.T) {
	hpa := testenv.Job(gemm.F16, "TN", 1, 1, 1).Kind
	hpa.ComputeType, hpa.Pointers = gemm.F32, true
	for want, kind := range map[string]gemm.Kind{
		"Cijk_Ailk_Bjlk_SB":        testenv.Job(gemm.F32, "NT", 1, 1, 1).Kind,
		"Cijk_AlikC_Bljk_ZB":       testenv.Job(gemm.C64, "CN", 1, 1, 1).Kind,
		"Cijk_Alik_Bljk_HHS_BH_GB": hpa,
	} {
		if got := tensile.TypeTag(kind); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
