package report

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
)

func sampleCSV(t testing.TB) (Run, string) {
	r := runOf(timed(64, 3, 1234.5, 617.25), againstDefault(timed(65, 1, 2, 1)), skipped(66, "=a reason; -with \"marks\""), wrong(timed(67, 1, 2, 1)))
	r.Tags = []Fact{{"commit", "1a2b"}, {"@who", "=1+1"}}
	data, err := analyze(r).csv()
	must(t, err)
	return r, string(data)
}

func readCSV(dir, text string) (Run, error) {
	path := filepath.Join(dir, "a.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		return Run{}, err
	}
	return ReadCSV(path)
}

func TestCSVIsReadBackHoweverItWasSaved(t *testing.T) {
	r, text := sampleCSV(t)
	dir := t.TempDir()
	want, err := readCSV(dir, text)
	must(t, err)
	if !slices.Equal(want.Conditions(), r.Conditions()) || !slices.Equal(want.Tags, r.Tags) {
		t.Errorf("got %v and %v", want.Conditions(), want.Tags)
	}
	for i, got := range want.Rows {
		if row := r.Rows[i]; got.Problem != row.Problem || got.Verified != row.Verified || got.Reason != row.Reason ||
			got.Verified && (got.SpeedupLow != row.SpeedupLow || got.TunedUS != row.TunedUS || got.AgainstDefault != row.AgainstDefault) {
			t.Errorf("got %+v, want %+v", got, row)
		}
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	rapid.Check(t, func(t *rapid.T) {
		saved := bytes.NewBufferString(rapid.SampledFrom([]string{"", "Last week's run\n\n"}).Draw(t, "title"))
		w, turn := csv.NewWriter(saved), rapid.IntRange(0, len(columns)).Draw(t, "first column")
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		for _, record := range records {
			record = slices.Concat(record[turn:], record[:turn])
			for i, cell := range record {
				if cell == "true" || cell == "false" {
					record[i] = strings.ToUpper(cell)
				} else if w.Comma == ';' && strings.Trim(cell, "0123456789") == "." {
					record[i] = strings.Replace(cell, ".", ",", 1)
				}
			}
			_ = w.WriteAll([][]string{record, make([]string, rapid.IntRange(0, 3).Draw(t, "blanks"))})
		}
		if got, err := readCSV(dir, saved.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v from:\n%s", got, err, saved)
		}
	})
}

func TestDamagedCSVIsRefusedWithItsLine(t *testing.T) {
	r, text := sampleCSV(t)
	dir := t.TempDir()
	lines := slices.Collect(strings.Lines(text))
	for want, damaged := range map[string]string{
		"a.csv is no CSV of gemmtune's":             "m,n,k\n1,2,3\n",
		"has no problems":                           lines[0],
		"a.csv:2: the header has no column device":  strings.Replace(text, ",device,", ",gpu,", 1),
		`a.csv:2: tuned_us is "#VALUE!"`:            strings.Replace(text, "617.25", "#VALUE!", 1),
		`a.csv:2: reference_us is "1,234.5"`:        strings.Replace(text, "1234.5", `"1,234.5"`, 1),
		`a.csv:2: a_type is "f4_r"`:                 strings.Replace(text, ",f32_r,", ",f4_r,", 1),
		`a.csv:2: epilogue is "1a2b"`:               strings.NewReplacer(",epilogue,", ",commit,", ",commit,", ",epilogue,").Replace(text),
		"is in line 2 too":                          text + lines[1],
		"a.csv:3: the device, the reference or the": lines[0] + lines[1] + strings.Replace(lines[2], r.Device, "another", 1),
		"a.csv:3: ": lines[0] + lines[1] + lines[2][:40],
	} {
		if _, err := readCSV(dir, damaged); fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParseTags(t *testing.T) {
	if got, err := ParseTags(" url: http://a:1 ,empty:,"); err != nil || !slices.Equal(got, []Fact{{"url", "http://a:1"}, {"empty", ""}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"word", ":value", "a:1,A:2", "speedup:9", "Device:x", "speedup low:1"} {
		if _, err := ParseTags(bad); fault.ExitStatus(err) != fault.ExitInput {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}
