package report

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
)

func TestEmulationIsSuggestedWhereMostOfTheTimeSuitsIt(t *testing.T) {
	suited := edited(timed(1000, 6, 100, 100), func(r *Row) { r.SuitsEmulation = true })
	for _, tc := range []struct {
		name       string
		otherCalls int64
		flag       bool
		want       string
	}{
		{"three quarters of the time", 2, false, "Large f32 products take 75% of the GEMM time. Try --emulate-f32"},
		{"under half of it", 7, false, ""},
		{"the flag was given in vain", 2, true, "--emulate-f32 was given, but no kernel"},
	} {
		r := runOf(suited, timed(10, tc.otherCalls, 100, 50))
		r.EmulateF32 = tc.flag
		back, err := ReadSummary(filepath.Join(write(t, r).dir, SummaryFile))
		must(t, err)
		if got := analyze(back).EmulationSentence(); !strings.HasPrefix(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestEveryReportGivesBothErrorsOfEmulation(t *testing.T) {
	emulated := func(m int64, e gemm.EmulationErrors) Row {
		return edited(timed(m, 1, 100, 50), func(r *Row) { r.Emulation = &e })
	}
	r := runOf(
		emulated(300, gemm.EmulationErrors{Data: "signed", Error: 3e-7, Reference: 9e-7}),
		emulated(200, gemm.EmulationErrors{Data: "all-positive", Error: 2e-7, Reference: 4e-7}),
		timed(100, 1, 100, 50),
	)
	r.EmulateF32 = true
	w := write(t, r)
	top, problems := w.summary(t)
	cells, err := w.book(t).GetRows(summarySheet)
	must(t, err)
	for name, text := range map[string]string{
		"terminal": strings.ReplaceAll(w.table, "\n", " "), "page": string(w.files[PageFile]),
		"headline": top["headline"].(string), "workbook": strings.Join(slices.Concat(cells...), " "),
	} {
		for _, want := range []string{"--emulate-f32", "for 2 problems", "2.00e-07", "4.00e-07", "all-positive"} {
			if !strings.Contains(text, want) {
				t.Errorf("the %s lacks %q", name, want)
			}
		}
	}
	first, _ := problems[0]["emulated_f32"].(map[string]any)
	if top["emulate_f32"] != true || first["error"] != 3e-7 || first["reference_error"] != 9e-7 || problems[2]["emulated_f32"] != nil {
		t.Errorf("the summary is %s", w.files[SummaryFile])
	}
	if rows := w.csv(t); rows[1]["emulated_f32_error"] != "0.0000002" || rows[1]["reference_error"] != "0.0000004" || rows[2]["reference_error"] != "" {
		t.Errorf("the CSV is %s", w.files[CSVFile])
	}
	if back, err := ReadCSV(filepath.Join(w.dir, CSVFile)); err != nil || !back.EmulateF32 || len(back.Tags) > 0 {
		t.Errorf("the CSV reads back with the flag %v and the tags %v: %v", back.EmulateF32, back.Tags, err)
	}
}
