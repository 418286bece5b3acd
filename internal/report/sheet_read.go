package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

// csvLimit allows about a hundred thousand problems.
var csvLimit = fileio.Limit{Bytes: 64 << 20, Kind: "a CSV file", Remedy: "split it, or name a run's work folder"}

// Sheet is the current row of a CSV file that gemmtune wrote, and that a spreadsheet may have saved since.
// Its methods find cells by the key of their column, and keep the first error.
type Sheet struct {
	decimalComma bool
	header       []string
	columnOf     map[string]int

	line  int
	cells []string
	err   error
}

// ReadRows calls add for each row below the header. wanted names the right kind of file, for an error.
func ReadRows(path, wanted string, add func(row *Sheet) error) error {
	content, err := csvfile.Read(path, csvLimit)
	if err != nil {
		return err
	}
	header, separator := csvfile.FindHeader(content, func(names []string, separator rune) bool {
		return separator != csvfile.Blanks && len(names) > 1 && isHeader(names)
	})
	if header == nil {
		return fault.Input("%s is no CSV of gemmtune's: it has no column speedup_low; name %s", path, wanted)
	}
	s := Sheet{decimalComma: separator != ','}
	for line, cells := range csvfile.Rows(content, separator) {
		for i, cell := range cells {
			cells[i] = csvfile.Unescape(oneLine(cell))
		}
		if isHeader(cells) {
			s.setHeader(cells)
		} else if s.header != nil { // Rows above the header are titles.
			s.line, s.cells = line, cells
			if err := add(&s); err != nil || s.err != nil {
				return fault.Input("%s:%d: %w; use %s", path, line, cmp.Or(s.err, err), wanted)
			}
		}
	}
	if s.cells == nil {
		return fault.Input("%s has no problems below its header; name %s", path, wanted)
	}
	return nil
}

// isHeader looks for a column that the files of both run and bench have.
func isHeader(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return factKey(cell) == "speedup_low" })
}

func (s *Sheet) setHeader(names []string) {
	s.header = names
	s.columnOf = map[string]int{}
	for i, name := range slices.Backward(names) {
		s.columnOf[factKey(name)] = i
	}
}

// Decimal is a cell that holds a number, with a decimal point.
func (s *Sheet) Decimal(key string) string {
	if s.decimalComma {
		return strings.ReplaceAll(s.Text(key), ",", ".")
	}
	return s.Text(key)
}

// Text is a cell as it stands.
func (s *Sheet) Text(key string) string {
	i, known := s.columnOf[key]
	if !known && s.err == nil {
		s.err = fmt.Errorf("the header has no column %s", key)
	}
	if !known || i >= len(s.cells) {
		return ""
	}
	return s.cells[i]
}

func (s *Sheet) expect(ok bool, key, what string) {
	if !ok && s.err == nil {
		s.err = fmt.Errorf("%s is %q, which is not %s", key, s.Text(key), what)
	}
}

// OneOf is a cell that holds one of some words, in any letter case.
func (s *Sheet) OneOf(key string, words ...string) string {
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, s.Text(key)) })
	s.expect(at >= 0, key, strings.Join(words, " or "))
	return words[max(at, 0)]
}

// Measure is a cell that holds a time or a ratio.
func (s *Sheet) Measure(key string) float64 {
	x, err := strconv.ParseFloat(s.Decimal(key), 64)
	s.expect(err == nil && plausible(x), key, "a positive number without thousands marks")
	return x
}
