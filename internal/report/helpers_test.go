package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"gemmtune/internal/gemm"
)

func job(m, n, k, calls int64) gemm.Job {
	kind := gemm.Kind{AType: gemm.F32, BType: gemm.F32, CType: gemm.F32, ComputeType: gemm.F32, TransA: "N", TransB: "N"}
	p := gemm.Problem{Kind: kind, M: m, N: n, K: k, Batch: 1, BetaClass: gemm.BetaZero}
	return gemm.Job{Problem: p.Packed(), Alpha: 1, Calls: calls}
}

// timed is a verified row of size m×100×50, whose interval is 2% either way.
func timed(m, calls int64, before, after float64) Row {
	s := before / after
	r := Row{
		Job: job(m, 100, 50, calls), Status: gemm.Tuned, Verified: true,
		ReferenceUS: before, TunedUS: after, Speedup: s, SpeedupLow: 0.98 * s, SpeedupHigh: 1.02 * s,
	}
	if r.SpeedupLow <= 1 {
		r.Status = gemm.Reference
	}
	return r
}

func skipped(m int64, reason string) Row {
	return Row{Job: job(m, 100, 50, 1), Status: gemm.Skipped, Reason: reason}
}

func edited(r Row, edit func(*Row)) Row {
	edit(&r)
	return r
}

func againstDefault(r Row) Row { return edited(r, func(r *Row) { r.AgainstDefault = true }) }

func wrong(r Row) Row { return edited(r, func(r *Row) { r.Verified = false }) }

func runOf(rows ...Row) Run {
	return Run{Backend: "cpu", Device: "Test CPU", Reference: "OpenBLAS 0.3.21", Rows: rows}
}

func longRun(rows int64) Run {
	r := runOf()
	for i := range rows {
		r.Rows = append(r.Rows, timed(100+i, 1+i, 100, 50))
	}
	return r
}

// written is a run's reports, as their readers see them.
type written struct {
	dir, table string
	files      map[string][]byte
}

func write(t testing.TB, r Run) written {
	t.Helper()
	w := written{dir: t.TempDir(), files: map[string][]byte{}}
	paths, err := r.Write(w.dir)
	must(t, err)
	for _, path := range paths {
		w.files[filepath.Base(path)], err = os.ReadFile(path)
		must(t, err)
	}
	var table strings.Builder
	must(t, r.WriteTable(&table))
	w.table = table.String()
	return w
}

// object is JSON read without the package's own types, so that the keys are tested too.
type object map[string]any

func (w written) summary(t testing.TB) (top object, problems []object) {
	t.Helper()
	var list struct{ Problems []object }
	must(t, json.Unmarshal(w.files[SummaryFile], &top))
	must(t, json.Unmarshal(w.files[SummaryFile], &list))
	return top, list.Problems
}

func (w written) csv(t testing.TB) []map[string]string {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(w.files[CSVFile])).ReadAll()
	must(t, err)
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, key := range records[0] {
			row[key] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (w written) book(t testing.TB) *excelize.File {
	t.Helper()
	f, err := excelize.OpenReader(bytes.NewReader(w.files[WorkbookFile]))
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

// says checks that the table, the page and the workbook all hold a phrase.
func (w written) says(t testing.TB, phrase string) {
	t.Helper()
	var cells strings.Builder
	f := w.book(t)
	for _, name := range f.GetSheetList() {
		rows, err := f.GetRows(name)
		must(t, err)
		fmt.Fprint(&cells, rows)
	}
	for name, content := range map[string]string{
		"table": strings.Join(strings.Fields(w.table), " "), "workbook": cells.String(),
		"page": strings.ReplaceAll(string(w.files[PageFile]), "&#39;", "'"),
	} {
		if !strings.Contains(content, phrase) {
			t.Errorf("the %s does not say %q; the table is\n%s", name, phrase, w.table)
		}
	}
}

// has compares values as text, numbers to four digits.
func (o object) has(t testing.TB, want object) {
	t.Helper()
	for key, value := range want {
		got, present := o[key]
		if x, ok := got.(float64); ok {
			got = fmt.Sprintf("%.4g", x)
		}
		if !present || fmt.Sprint(got) != fmt.Sprint(value) {
			t.Errorf("%s = %v (present: %t), want %v", key, got, present, value)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
