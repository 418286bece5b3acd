package compare

import (
	"bytes"
	"encoding/xml"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
)

// timed is a problem of 100 µs untuned, whose speed-up is known within a factor.
func timed(m int64, speedup, within float64) report.Row {
	return report.Row{
		Job: testenv.Job(gemm.F32, "NN", m, 8, 8), Status: gemm.Tuned, Verified: true,
		ReferenceUS: 100, TunedUS: 100 / speedup, Speedup: speedup, SpeedupLow: speedup / within, SpeedupHigh: speedup * within,
	}
}

func untimedRow(m int64, status gemm.Status) report.Row {
	return report.Row{Job: testenv.Job(gemm.F32, "NN", m, 8, 8), Status: status, Reason: "a reason"}
}

func runOf(rows ...report.Row) report.Run {
	return report.Run{Backend: "cpu", Device: "A CPU", Reference: "A BLAS 1.0", Rows: rows}
}

func TestVerdicts(t *testing.T) {
	drifted := timed(1, 2, 1.01)
	drifted.ReferenceUS, drifted.TunedUS = 200, 100
	for _, c := range []struct {
		name     string
		old, new report.Row
		raw      bool
		want     verdict
	}{
		{"beyond margin and noise", timed(1, 2, 1.01), timed(1, 1.8, 1.01), false, slower},
		{"sure, but within the margin", timed(1, 2, 1.001), timed(1, 1.96, 1.001), false, same},
		{"beyond the margin, but within the noise", timed(1, 2, 1.1), timed(1, 1.8, 1.1), false, unsure},
		{"a gain", timed(1, 2, 1.01), timed(1, 2.2, 1.01), false, faster},
		{"a machine at half its speed", timed(1, 2, 1.01), drifted, false, same},
		{"unless times are asked for", timed(1, 2, 1.01), drifted, true, slower},
		{"a wrong result", timed(1, 2, 1.01), untimedRow(1, gemm.Tuned), false, wrong},
		{"also in a new problem", timed(2, 2, 1.01), untimedRow(1, gemm.Reference), false, wrong},
		{"skipped now", timed(1, 2, 1.01), untimedRow(1, gemm.Skipped), false, missing},
		{"gone from the log", timed(1, 2, 1.01), timed(2, 2, 1.01), false, missing},
		{"wrong before", untimedRow(1, gemm.Tuned), timed(1, 2, 1.01), false, added},
		{"skipped in both", untimedRow(1, gemm.Skipped), untimedRow(1, gemm.Skipped), false, untimed},
	} {
		got, err := newComparison(runOf(c.old), runOf(c.new), Options{Margin: 0.97, Raw: c.raw})
		if err != nil || got.pairs[0].verdict != c.want || (fault.ExitStatus(got.gate()) == fault.ExitGate) != c.want.bad() {
			t.Errorf("%s: got %v (%v, %v), want %v", c.name, got.pairs, got.gate(), err, c.want)
		}
	}
}

func TestTheSameLossIsLessSureAmongMoreProblems(t *testing.T) {
	for problems, want := range map[int64]verdict{1: slower, 10: slower, 5000: unsure} {
		old, next := runOf(timed(1, 2, 1.03)), runOf(timed(1, 1.8, 1.03))
		for m := range problems - 1 {
			old.Rows, next.Rows = append(old.Rows, timed(m+2, 2, 1.03)), append(next.Rows, timed(m+2, 2, 1.03))
		}
		c, _ := newComparison(old, next, Options{Margin: 0.97})
		if c.pairs[0].verdict != want || strings.Contains(c.headline(), "idle machine") != (want == unsure) {
			t.Errorf("among %d: got %v, want %v. %s", problems, c.pairs[0].verdict, want, c.headline())
		}
	}
}

func TestUnlikeRunsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*report.Run){
		"differ in device, A CPU before and B now": func(r *report.Run) { r.Device = "B" },
		"differ in threads":                        func(r *report.Run) { r.Facts = []report.Fact{{Name: "threads", Value: "4"}} },
		"and rand_int now":                         func(r *report.Run) { r.Facts = []report.Fact{{Name: "initialization", Value: "rand_int"}} },
		"against A BLAS 2.0, so":                   func(r *report.Run) { r.Reference = "A BLAS 2.0" },
		"against the vendor library":               func(r *report.Run) { r.Rows[0].AgainstDefault = true },
	} {
		old, next := runOf(timed(1, 2, 1.01)), runOf(timed(1, 2, 1.01))
		edit(&next)
		_, err := newComparison(old, next, Options{})
		if fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := newComparison(old, next, Options{Raw: true}); (err == nil) != strings.Contains(want, "against") {
			t.Errorf("%s, with --raw: %v", want, err)
		}
	}
}

func TestTheOverallChangeIsWeightedByCalls(t *testing.T) {
	rare, common := timed(1, 2, 1), timed(2, 1, 1)
	common.Calls = 9
	c, _ := newComparison(runOf(timed(1, 1, 1), timed(2, 1, 1)), runOf(rare, common), Options{})
	if got := c.overall(); math.Abs(got-1000.0/950) > 1e-12 {
		t.Errorf("got %g, want 1000 µs over 950", got)
	}
}

// The samples have 3% of noise and some stray ones, and each run of each problem is off by 0.7% as a whole.
func TestNoiseRaisesNoAlarmAndHidesNoSlowdown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	measured := func(lastSpeedup float64) report.Run {
		r := runOf()
		for m := range int64(25) {
			speedup, pairs := math.Exp(0.007*random.NormFloat64())*map[bool]float64{false: 2, true: lastSpeedup}[m == 24], measure.Pairs{}
			for range 45 {
				seconds := math.Exp(0.03 * random.NormFloat64())
				if random.IntN(20) == 0 {
					seconds *= 3
				}
				pairs.Old, pairs.New = append(pairs.Old, speedup), append(pairs.New, seconds)
			}
			s, row := pairs.Speedup(), timed(m+1, 1, 1)
			row.Speedup, row.SpeedupLow, row.SpeedupHigh = s.Median, s.Low, s.High
			r.Rows = append(r.Rows, row)
		}
		return r
	}
	alarms := map[float64]int{}
	for range 20 {
		for _, speedup := range []float64{2, 2 / 1.1} {
			if c, _ := newComparison(measured(2), measured(speedup), Options{Margin: 0.97}); c.gate() != nil {
				alarms[speedup]++
			}
		}
	}
	if alarms[2] > 1 || alarms[2/1.1] < 20 {
		t.Errorf("%d false alarms, and %d slowdowns caught, of 20 each", alarms[2], alarms[2/1.1])
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "<img src=x> | [a](b) & `c` ]]> @all"
	dir, gone := t.TempDir(), untimedRow(1, gemm.Skipped)
	gone.Reason = hostile
	next := runOf(gone, timed(2, 2, 1.01), untimedRow(3, gemm.Skipped))
	next.Tags = []report.Fact{{Name: "note", Value: hostile}}
	o := Options{Markdown: filepath.Join(dir, "summary.md"), JUnit: filepath.Join(dir, "junit.xml")}
	if err := Show(runOf(timed(1, 2, 1.01)), next, o, new(bytes.Buffer)); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(o.Markdown)
	if want := "\\<img src=x\\> \\| \\[a\\](b) \\& \\`c\\` \\]\\]\\> \\@all |\n"; strings.Count(string(text), want) != 2 {
		t.Errorf("the tag and the reason are not escaped in:\n%s", text)
	}
	var got suites
	text, _ = os.ReadFile(o.JUnit)
	if err := xml.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	if s := got.Suite; s.Tests != 3 || s.Failures != 1 || s.Skipped != 1 || !strings.Contains(s.Cases[0].Failure.Text, hostile) ||
		s.Properties[len(s.Properties)-1] != (property{"note", hostile}) {
		t.Errorf("got:\n%s", text)
	}
}
