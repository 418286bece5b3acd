package report

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

func TestProblemKeys(t *testing.T) {
	w := write(t, runOf(
		edited(timed(100, 10, 100, 50), func(r *Row) { r.PeakGFlops, r.Alpha, r.Solution = 40, -1, "mr=8" }),
		edited(timed(200, 1, 100, 50), func(r *Row) { r.Status, r.Reason = gemm.Skipped, "too big" }),
		wrong(timed(300, 1, 100, 50)),
	))
	_, problems := w.summary(t)
	problems[0].has(t, object{
		"a_type": "f32_r", "c_type": "f32_r", "compute_type": "f32_r", "trans_a": "N", "trans_b": "N",
		"m": 100, "n": 100, "k": 50, "batch": 1, "lda": 100, "ldb": 50, "ldc": 100, "ldd": 100,
		"stride_a": 0, "stride_b": 0, "stride_c": 0, "alpha": -1, "beta": 0, "calls": 10,
		"status": "tuned", "verified": true, "reference_us": 100, "tuned_us": 50,
		"speedup": 2, "speedup_low": 1.96, "speedup_high": 2.04, "saved_us": 500, "solution": "mr=8",
		"reference_gflops": 10, "tuned_gflops": 20, "reference_peak_share": 0.25, "tuned_peak_share": 0.5,
	})
	problems[1].has(t, object{"status": "skipped", "reason": "too big", "verified": false, "reference_us": nil, "tuned_us": nil, "speedup": nil})
	problems[2].has(t, object{"status": "tuned", "verified": false, "wrong_result": true, "speedup": nil})
	for i, row := range w.csv(t) {
		for key, value := range problems[i] {
			if value == nil {
				value = ""
			}
			if got, present := row[key]; !present || got != fmt.Sprint(value) {
				t.Errorf("CSV row %d: %s is %q, but %v in the summary", i, key, got, value)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for text, inCSV := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-O3": "'-O3", "@sum": "'@sum", "\t=1+1": "'=1+1", "a.log;=1+1": "a.log;'=1+1",
		`<b>"a", b</b>`: `<b>"a", b</b>`, "red\x1b[31m\nline\xff": "red [31m line\uFFFD",
	} {
		r := runOf(skipped(100, text), edited(timed(200, 1, 99, 100), func(r *Row) { r.Solution = text }))
		r.Device, r.Reference, r.Notes, r.Facts = text, text, []string{text}, []Fact{{text, text}}
		w := write(t, r)
		rows := w.csv(t)
		if rows[0]["reason"] != inCSV || rows[1]["solution"] != inCSV || rows[1]["saved_us"] != "-1" {
			t.Errorf("%q: the CSV holds %v", text, rows)
		}
		if bytes.Contains(w.files[PageFile], []byte(`<b>"`)) || strings.Contains(w.table, "\x1b") {
			t.Errorf("%q reached the page or the terminal as it is", text)
		}
		f := w.book(t)
		for sheet, name := range map[string]string{problemsSheet: "R3", runSheet: "B3"} {
			formula, err := f.GetCellFormula(sheet, name)
			must(t, err)
			value, err := f.GetCellValue(sheet, name)
			must(t, err)
			if formula != "" || value != strings.ReplaceAll(inCSV, "'", "") {
				t.Errorf("%q: %s!%s has formula %q and value %q", text, sheet, name, formula, value)
			}
		}
	}
}

func TestWorkbookParts(t *testing.T) {
	f := write(t, runOf(timed(100, 1, 100, 40))).book(t)
	for part, wants := range map[string][]string{
		"xl/worksheets/sheet2.xml": {`state="frozen"`, "<autoFilter", "<colorScale", "<v>2.5</v>"},
		"xl/charts/chart1.xml":     {"barChart", "Summary!$B$"},
	} {
		stored, _ := f.Pkg.Load(part)
		content, _ := stored.([]byte)
		for _, want := range wants {
			if !bytes.Contains(content, []byte(want)) {
				t.Errorf("%s lacks %s", part, want)
			}
		}
	}
}

func TestPageIsOneFile(t *testing.T) {
	page := write(t, longRun(3)).files[PageFile]
	if found := regexp.MustCompile(`src=|href=|url\(|@import|ZgotmplZ`).Find(page); found != nil {
		t.Errorf("the page holds %s", found)
	}
}

func TestLongTableShowsTheHeaviestAndFits(t *testing.T) {
	r := longRun(200)
	big := edited(timed(65536, 1e9, 9e6, 4e6), func(r *Row) { r.Batch = 128; r.Problem = r.Packed() })
	r.Rows = append(r.Rows, big, edited(big, func(r *Row) { r.LDA++; r.StrideA++; r.StrideB = 0 }))
	for i := range int64(50) {
		r.Rows = append(r.Rows, skipped(i+1, fmt.Sprintf("reason %d %s", i%25, strings.Repeat("is long ", 20))))
	}
	table := write(t, r).table
	for _, want := range []string{"sgemm_nn 299x100x50", "stride_b=0", "and 172 more", "(2 problems)", "and 15 more"} {
		if !strings.Contains(strings.Join(strings.Fields(table), " "), want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	for line := range strings.SplitSeq(table, "\n") {
		if utf8.RuneCountInString(line) > tableWidth || strings.Contains(line, "sgemm_nn 100x") {
			t.Errorf("too wide, or too light to be shown: %s", line)
		}
	}
}

// Whatever the numbers, the reports are finite, and the summary leads back to the same bytes.
func TestSummaryRoundTrip(t *testing.T) {
	measure := rapid.OneOf(rapid.Float64Range(0.01, 1e4), rapid.Float64Range(1, 9), rapid.Float64Range(1, 99),
		rapid.SampledFrom([]float64{0, -1, math.NaN(), math.Inf(1), math.MaxFloat64, math.SmallestNonzeroFloat64}))
	row := rapid.Custom(func(t *rapid.T) Row {
		x := rapid.SliceOfN(measure, 7, 7).Draw(t, "measures")
		r := Row{
			Job:    job(rapid.Int64Range(0, 3).Draw(t, "m"), 8, 8, rapid.Int64Min(0).Draw(t, "calls")),
			Status: rapid.SampledFrom([]gemm.Status{gemm.Tuned, gemm.Reference, gemm.Skipped}).Draw(t, "status"),
			Reason: rapid.StringOf(rapid.RuneFrom([]rune("a =<\n\"é"))).Draw(t, "reason"),

			AgainstDefault: rapid.Bool().Draw(t, "default"), Verified: rapid.IntRange(0, 4).Draw(t, "check") < 4,
			ReferenceUS: x[0], TunedUS: x[1], Speedup: x[2], SpeedupLow: x[3], SpeedupHigh: x[4], PeakGFlops: x[5],
		}
		r.Alpha = gemm.Scalar(x[6])
		return r
	})
	notFinite := regexp.MustCompile(`NaN|Inf\b`)
	for seed := range 25 {
		r := runOf(rapid.SliceOfN(row, 0, 12).Example(seed)...)
		r.Facts, r.Notes = []Fact{{"Threads", "2"}}, []string{"3 lines skipped"}
		before := write(t, r)
		back, err := ReadSummary(filepath.Join(before.dir, SummaryFile))
		must(t, err)
		after := write(t, back)
		if before.table != after.table || notFinite.MatchString(before.table) {
			t.Errorf("seed %d: the table was\n%s\nand is\n%s", seed, before.table, after.table)
		}
		for name, data := range before.files {
			if !bytes.Equal(data, after.files[name]) {
				t.Errorf("seed %d: %s changed", seed, name)
			}
			if name != WorkbookFile && notFinite.Match(data) {
				t.Errorf("seed %d: %s holds a value that is not finite", seed, name)
			}
		}
	}
}

func TestReadSummaryRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"problems": [`:              "is damaged",
		`{"name": "other"}`:           "not a gemmtune summary",
		`{"problems": [{"m": 1024}]}`: "problem 1 has the unknown status",
	} {
		path := filepath.Join(t.TempDir(), SummaryFile)
		must(t, os.WriteFile(path, []byte(content), 0o666))
		_, err := ReadSummary(path)
		if fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want an input error with the path and %q", content, err, want)
		}
	}
}

func BenchmarkWrite5000(b *testing.B) {
	r, dir := longRun(5000), b.TempDir()
	for b.Loop() {
		_, err := r.Write(dir)
		must(b, err)
	}
}
