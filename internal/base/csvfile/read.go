// Package csvfile reads CSV as people and spreadsheets save it, and writes CSV that is safe to open in one.
//
// It handles encodings, line ends, separators, quotes, blank rows and the formatting of numbers.
// What a header looks like and what the columns mean is left to the caller.
package csvfile

import (
	"encoding/csv"
	"iter"
	"strings"

	"gemmtune/internal/base/fileio"
)

// Blanks is the separator of a table whose cells have any number of blanks between them.
const Blanks = ' '

// separators are tried in this order. Commas and blanks come last, since they also occur inside cells.
const separators = "\t;|, "

// Read returns the text of a file in UTF-8, with LF line ends.
func Read(path string, limit fileio.Limit) (string, error) {
	data, err := fileio.ReadText(path, limit)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// FindHeader returns the first line that is a header under some separator, and that separator. The names are
// nil if there is no header.
func FindHeader(text string, isHeader func(names []string, separator rune) bool) (names []string, separator rune) {
	for line := range strings.Lines(text) {
		for _, separator := range separators {
			if names := Split(line, separator); isHeader(names, separator) {
				return names, separator
			}
		}
	}
	return nil, 0
}

// GuessSeparator is for a table of numbers that may have no header. It returns the separator that gives the
// most lines three cells or more.
func GuessSeparator(text string) rune {
	best, most := ',', 0
	for _, separator := range separators {
		lines := 0
		for line := range strings.Lines(text) {
			if strings.Count(line, string(separator)) >= 2 && strings.ContainsAny(line, "0123456789") {
				lines++
			}
		}
		if lines > most && (separator != Blanks || most == 0) {
			best, most = separator, lines
		}
	}
	return best
}

// Rows yields the line number and the trimmed cells of each row that is not blank.
func Rows(text string, separator rune) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		in := newReader(text, separator)
		for cells := readRow(in); cells != nil; cells = readRow(in) {
			line, _ := in.FieldPos(0)
			if !isBlank(cells) && !yield(line, cells) {
				return
			}
		}
	}
}

// Split returns the trimmed cells of one row, for callers that read line by line.
func Split(row string, separator rune) []string {
	switch {
	case separator == Blanks:
		return strings.Fields(row)
	case !strings.Contains(row, `"`): // This spares most lines of a log the reader's buffer.
		return trim(strings.Split(row, string(separator)))
	}
	return readRow(newReader(row, separator))
}

// QuoteOpen reports whether a row ends inside a quoted cell. A quote inside a cell, as for inches, opens nothing.
func QuoteOpen(row string, separator rune) bool {
	if separator == Blanks || strings.Count(row, `"`)%2 == 0 {
		return false
	}
	// Outside quotes, the added separator would start an empty cell after the marker.
	const marker = "\x00"
	cells := Split(row+marker+string(separator), separator)
	return strings.Contains(cells[len(cells)-1], marker)
}

func newReader(text string, separator rune) *csv.Reader {
	in := csv.NewReader(strings.NewReader(text))
	in.Comma = separator
	in.FieldsPerRecord = -1
	in.LazyQuotes = true
	in.TrimLeadingSpace = separator != '\t'
	return in
}

// readRow returns nil at the end of the text, which is the only error that lazy quotes leave.
func readRow(in *csv.Reader) []string {
	cells, _ := in.Read()
	return trim(cells)
}

func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func isBlank(cells []string) bool {
	return !strings.ContainsFunc(strings.Join(cells, ""), func(r rune) bool { return r > ' ' })
}
