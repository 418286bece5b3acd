package rocblasbench

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestParseGoesByColumnNames(t *testing.T) {
	for name, text := range map[string]string{
		"current": "transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,cold_iters,hot_iters,rocblas-Gflops,us,CPU-Gflops,CPU-us,norm_error_1\n" +
			"C,N,8,16,32,(1: 0),32,(0: 0),32,8, 2, 10, 13.1, 2.5,1,9000,1e-07\n",
		"old, with us twice and a comma in a scalar": "transA,transB,M,N,K,alpha,lda,ldb,beta,ldc,rocblas-Gflops,us,CPU-Gflops,us,norm-error\n" +
			"C,N,8,16,32,(1,0),32,32,(0,0),8,13.1,2.5,1,9000,1e-07\n",
		"with types, CRLF and chatter before the row": "\ufefffunction,a_type,transA,transB,M,N,K,alpha,us,norm_error_1\r\n" +
			"rocBLAS info: a, b, c, d, e, f, g, h, i, j\r\n\r\ngemm,f32_c,C,N,8,16,32,(1: 0), 2.5,1e-07",
	} {
		rows, job := Parse(text), testenv.Job(gemm.C32, "CN", 8, 16, 32)
		if len(rows) != 1 || !rows[0].Is(job.Problem) || rows[0].Flaw(name, job, 100) != "" || rows[0].Number("us") != 2.5 || rows[0].Number("norm_error_1") != 1e-7 {
			t.Errorf("%s: got %v", name, rows)
		}
	}
}

func TestParseReadsRealOutput(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/bench-output/gfx90a_gemm.csv")
	if err != nil {
		t.Skip("needs ../shared")
	}
	rows, job := Parse(string(text)), testenv.Job(gemm.C64, "NT", 8192, 8192, 8192)
	job.Beta, job.BetaClass = 1, gemm.BetaOne
	if len(rows) != 64 || !rows[63].Is(job.Problem) || rows[63].Flaw(name, job, 45000) != "" || rows[63].Number("us") != 825751 {
		t.Fatalf("got %d rows, the last %v", len(rows), rows[len(rows)-1])
	}
	if flaw := rows[62].Flaw(name, job, 45000); !strings.Contains(flaw, "a_type f32_c") {
		t.Errorf("a row of another type has the flaw %q", flaw)
	}
}

func TestParseSurvivesAnyOrderOfColumnsAndAnyNoise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		us := rapid.Float64Range(1e-3, 1e9).Draw(t, "us")
		var names, values []string
		for _, column := range rapid.Permutation([][2]string{
			{"transA", "N"}, {"transB", "T"}, {"M", "3"}, {"N", "4"}, {"K", "5"}, {"us", fmt.Sprint(" ", us)}, {"later", "7"},
		}).Draw(t, "columns") {
			names, values = append(names, column[0]), append(values, column[1])
		}
		noise := rapid.String().Draw(t, "noise")
		rows := Parse(strings.Join([]string{noise, strings.Join(names, ","), strings.Join(values, ","), noise}, "\n"))
		if len(rows) != 1 || !rows[0].Is(testenv.Job(gemm.F32, "NT", 3, 4, 5).Problem) || rows[0].Number("us") != us {
			t.Fatalf("got %v", rows)
		}
	})
}

func TestFlaw(t *testing.T) {
	job := testenv.Job(gemm.BF16, "NN", 1000, 1000, 1000) // 2 GFLOP
	job.Alpha = 1.2
	for _, c := range []struct {
		row  timing.Row
		want string
	}{
		{timing.Row{"us": "2000", "alpha": "1.20312"}, ""},
		{timing.Row{"us": "2000", "alpha": "1"}, "alpha 1, but 1.2"},
		{timing.Row{"us": "2000", "beta": "1"}, "beta 1, but 0"},
		{timing.Row{"us": "2000", "lda": "1024"}, "lda 1024, but 1000"},
		{timing.Row{"us": "1000"}, "2000 GFLOP/s, above the device's peak of 1500"},
		{timing.Row{"us": "2000", "rocblas-gflops": "inf"}, "above the device's peak"},
		{timing.Row{"us": "0"}, `the time "0"`},
		{timing.Row{"us": "nan"}, `the time "nan"`},
	} {
		if got := c.row.Flaw(name, job, 1500); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%v: got %q, want %q", c.row, got, c.want)
		}
	}
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		name             string
		dtype            gemm.DType
		batch            int64
		reference, tuned string
		want             string
	}{
		{"f32 rounding at k = 1024 is under 4 x 33 x 2^-24", gemm.F32, 1, "0", "7e-06", "right"},
		{"but not above it", gemm.F32, 1, "0", "9e-06", "wrong"},
		{"f64 is held to more", gemm.F64, 1, "0", "1e-10", "wrong"},
		{"integers are exact", gemm.I32, 1, "0", "1e-09", "wrong"},
		{"a batch sums its errors", gemm.F32, 1000, "0.0005", "0.0007", "right"},
		{"a large batch hides no wrong member", gemm.F16, 1000, "0.001", "1", "wrong"},
		{"NaN is no pass", gemm.F32, 1, "0", "nan", "wrong"},
		{"nor where the reference has it too", gemm.F16, 1, "nan", "nan", "invalid"},
		{"data that defeats both proves nothing", gemm.F32, 1, "0.01", "0.012", "invalid"},
		{"unless ours is far worse", gemm.F32, 1, "0.0001", "0.5", "wrong"},
	} {
		p := testenv.Job(c.dtype, "NN", 8, 8, 1024).Problem
		p.Batch = c.batch
		check, got := timing.Judge(p, name, "rocBLAS", timing.Row{"norm_error_1": c.reference}, timing.Row{"norm_error_1": c.tuned}), "right"
		if check.Wrong != "" {
			got = "wrong"
		} else if check.Invalid != "" {
			got = "invalid"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s (%+v)", c.name, got, c.want, check)
		}
	}
	if timing.Judge(gemm.Problem{}, name, "rocBLAS", timing.Row{}, timing.Row{}).Invalid == "" {
		t.Error("a result that was not checked passes")
	}
}

func TestBatchesNeverHoldOneSizeTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var jobs []gemm.Job
		for _, m := range rapid.SliceOfN(rapid.Int64Range(1, 60), 0, 200).Draw(t, "m") {
			jobs = append(jobs, testenv.Job([]gemm.DType{gemm.F32, gemm.F64}[len(jobs)%2], "NN", m, 1, 1))
		}
		dealt := 0
		for _, batch := range batches(jobs) {
			seen := map[int64]bool{}
			for _, j := range batch {
				if seen[j.M] || j.Kind != batch[0].Kind || len(batch) > batchSize {
					t.Fatalf("the batch %v cannot be told apart by size", batch)
				}
				seen[j.M], dealt = true, dealt+1
			}
		}
		if dealt != len(jobs) {
			t.Fatalf("%d of %d jobs were dealt", dealt, len(jobs))
		}
	})
}
