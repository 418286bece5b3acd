package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"gemmtune/internal/testenv"
)

func recordedFor(seconds float64, r Row) Row {
	return edited(r, func(r *Row) { r.RecordedSeconds = seconds })
}

func TestEveryReportLeadsWithTheProgram(t *testing.T) {
	// Of 10 s, 4 s are in a problem that gets twice as fast, and 1 s in one that is skipped.
	recorded := runOf(recordedFor(4, timed(100, 1000, 100, 50)), recordedFor(1, skipped(200, "too big")))
	recorded.Recording = &Recording{Command: "app <x>", WallSeconds: 10, GEMMShare: new(0.5)}
	untimed := runOf(timed(100, 20_000, 100, 50))
	untimed.Recording = &Recording{Command: "app", WallSeconds: 10}
	slight := untimed
	slight.Recording = &Recording{Command: "app", WallSeconds: 1000}
	measured := recorded
	measured.Program = &Program{Command: []string{"app", "a b"}, Verdict: Slower, Speedup: 0.5, SpeedupLow: new(0.4), SpeedupHigh: new(0.6), Pairs: 6, PlainSeconds: 1, TunedSeconds: 2}
	doubtful := recorded
	doubtful.Doubts, doubtful.Notes = []string{"The timings are in doubt."}, []string{"a note"}
	for _, tc := range []struct {
		name string
		run  Run
		want []string
	}{
		{"estimated from recorded times", recorded, []string{"`app <x>` is estimated, not measured, to run at 1.25× (1.24 to 1.26)", "GEMMs were 50%", "before you deploy", "1.96 to 2.04", "covers 80%"}},
		{"estimated from the reference's", untimed, []string{"to run at 1.11×", "by the reference's timings, GEMMs were 20%"}},
		{"too slight a gain", slight, []string{"too little to deploy"}},
		{"measured", measured, []string{"`app 'a b'` is slower on the library: 0.50× (0.40 to 0.60)", "Do not deploy"}},
		{"doubt", doubtful, []string{"The timings are in doubt."}},
		{"no recording", runOf(timed(100, 1, 100, 50)), []string{"gain is unknown", "`gemmtune try`"}},
	} {
		w := write(t, tc.run)
		var summary struct{ Headline string }
		testenv.Must(t, json.Unmarshal(w.files[SummaryFile], &summary))
		book, err := excelize.OpenReader(bytes.NewReader(w.files[WorkbookFile]))
		testenv.Must(t, err)
		cells, err := book.GetRows(summarySheet)
		testenv.Must(t, err)
		pageHead, _, _ := strings.Cut(html.UnescapeString(string(w.files[PageFile])), "<h2>")
		for name, head := range map[string]string{"summary": summary.Headline, "workbook": fmt.Sprint(cells[:7]), "page": pageHead, "table": w.table} {
			for _, want := range tc.want {
				if !strings.Contains(strings.Join(strings.Fields(head), " "), want) {
					t.Errorf("%s: the %s does not lead with %q", tc.name, name, want)
				}
			}
		}
		again, err := ReadSummary(filepath.Join(w.dir, SummaryFile))
		testenv.Must(t, err)
		if !bytes.Equal(write(t, again).files[SummaryFile], w.files[SummaryFile]) {
			t.Errorf("%s: the summary does not read back", tc.name)
		}
	}
}

func TestLikeNotesAreFolded(t *testing.T) {
	r := runOf(timed(100, 1, 100, 50))
	for size := range 100 {
		r.Notes = append(r.Notes, fmt.Sprintf("Below sgemm_nn %dx8x8, %c from 1 to %d stays on the reference: it ran at 0.9%[1]dx.", size, "mn"[size%2], size))
	}
	r.Notes = append(r.Notes, "app.log:3 is not tuned: trsm is not a GEMM", "app.log:4 is not tuned: syrk is not a GEMM")
	w := write(t, r)
	var summary struct {
		Notes    []string
		AllNotes []string `json:"all_notes"`
	}
	testenv.Must(t, json.Unmarshal(w.files[SummaryFile], &summary))
	if len(summary.Notes) != 3 || !strings.HasSuffix(summary.Notes[0], "(And 99 more like it.)") || len(summary.AllNotes) != 102 {
		t.Errorf("got the notes %q, and %d in all", summary.Notes, len(summary.AllNotes))
	}
}
