package csvfile

import (
	"encoding/csv"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

var testLimit = fileio.Limit{Bytes: 1 << 20, Kind: "a test", Remedy: "split it"}

// TestMain seeds the property tests. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// anyCell has separators, quotes, line breaks and formulas in it, and no space at its ends.
var anyCell = rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("a1é行 ,;|\t\"\n=-@")), 0, 6, -1), strings.TrimSpace)

func TestRowsSurviveAnyWayOfSaving(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	header := []string{"id", "name", "note"}
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator")
		want := map[int][]string{}
		add := func(row []string) {
			blank := make([]string, rapid.IntRange(0, 3).Draw(t, "blank cells"))
			want[1+strings.Count(text.String(), "\n")] = row
			_ = w.WriteAll([][]string{row, blank})
		}
		if rapid.Bool().Draw(t, "title") {
			add([]string{"Sizes; of 3 March, 2025"})
		}
		add(header)
		for i := range rapid.IntRange(0, 5).Draw(t, "rows") {
			add([]string{strconv.Itoa(i), anyCell.Draw(t, "name"), anyCell.Draw(t, "note")})
		}
		saved := strings.ReplaceAll(text.String(), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		saved, _ = rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(saved)
		if err := os.WriteFile(path, []byte(saved), 0o666); err != nil {
			t.Fatal(err)
		}

		content, err := Read(path, testLimit)
		names, separator := FindHeader(content, func(names []string, _ rune) bool { return slices.Contains(names, "name") })
		if err != nil || !slices.Equal(names, header) || separator != w.Comma {
			t.Fatalf("%q: header %q with %q, %v", content, names, separator, err)
		}
		got := map[int][]string{}
		for line, cells := range Rows(content, separator) {
			got[line] = cells
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %#v, want %#v", content, got, want)
		}
	})
}

func TestEncodedRowIsReadBackLineByLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(anyCell, 1, 4).Draw(t, "cells")
		row := []Field{{Text: "-1.5", Number: true}}
		for _, text := range texts {
			row = append(row, Field{Text: text})
		}
		data, err := Encode(row)
		if err != nil {
			t.Fatal(err)
		}
		joined := ""
		for line := range strings.Lines(string(data)) {
			if joined != "" && !QuoteOpen(joined, ',') {
				t.Fatalf("%q ends after %q", data, joined)
			}
			joined += line
		}
		cells := Split(joined, ',')
		if QuoteOpen(joined, ',') || len(cells) != len(row) || cells[0] != "-1.5" {
			t.Fatalf("%q gave %q", data, cells)
		}
		for i, cell := range cells[1:] {
			if strings.IndexAny(cell, "=-@") == 0 || Unescape(cell) != texts[i] {
				t.Fatalf("%q was written as %q", texts[i], cell)
			}
		}
	})
}

func TestGuessSeparator(t *testing.T) {
	for text, want := range map[string]rune{
		"1, 2, 3\n": ',', "1,0;2,0;3,0\n": ';', "a b c 1\n1\t2\t3\n": '\t', "1  2 3\n": Blanks, "sep=;\n1|2|3": '|', "": ',',
	} {
		if got := GuessSeparator(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPlainDigits(t *testing.T) {
	for _, tc := range []struct {
		name      string
		cell      string
		separator rune
		want      string
		ok        bool
	}{
		{"thousands", "1.024", ';', "1024", true},
		{"thousands and zero decimals", "1\u202f024,00", ';', "1024", true},
		{"Indian grouping", "1,02,400", ',', "102400", true},
		{"a comma is no decimal mark beside commas", "64,000", ',', "64000", true},
		{"a comma may be one beside semicolons", "64,000", ';', "64,000", false},
		{"a point may always be one", "64.000", ',', "64.000", false},
		{"an exponent with every digit", "1,024E+03", ';', "1024", true},
		{"a rounded number is left alone", "1.02E+03", ',', "1.02E+03", true},
		{"a fraction is left alone", "8.5", ',', "8.5", true},
	} {
		if got, ok := PlainDigits(tc.cell, tc.separator); got != tc.want || ok != tc.ok {
			t.Errorf("%s: %q gave %q, %v", tc.name, tc.cell, got, ok)
		}
	}
}

func TestMissingAndLargeFilesAreInputErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if _, err := Read(path, testLimit); fault.ExitStatus(err) != fault.ExitInput {
		t.Errorf("missing: got %v", err)
	}
	if err := os.WriteFile(path, make([]byte, testLimit.Bytes+1), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := Read(path, testLimit)
	if fault.ExitStatus(err) != fault.ExitInput || err.Error() != path+": larger than the limit of 1 MiB for a test; split it" {
		t.Errorf("too large: got %v", err)
	}
}
