package workload

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// sheet is a table of sizes as a spreadsheet saves it: a header with m, n and k, then a row for each problem.
type sheet struct {
	// separator is a blank where any run of blanks separates.
	separator rune
	columns   []column
	// flaw is why no row can be read, and caveat names the columns that are not.
	flaw, caveat string
	// open is the start of a row with a line break inside a quoted cell.
	open line
}

// row is one that waits for the file to show whether it is a sheet or a log.
type row struct {
	call
	number int
}

const maxWaitingRows = 10_000

func namedAsSheet(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return extension == ".csv" || extension == ".tsv"
}

func (s sheet) cells(text string) []string {
	if s.separator == ' ' {
		return strings.Fields(text)
	}
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.LazyQuotes, in.TrimLeadingSpace = s.separator, true, s.separator != '\t'
	cells, _ := in.Read() // With lazy quotes only an empty line fails.
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(width.Fold.String(cell))
	}
	return cells
}

// mayBeHeader spares a program's output the splitting: a header has a k with no letter after it.
func mayBeHeader(text string) bool {
	for i := 0; i < len(text) && len(text) < maxRecord; i++ {
		if text[i]|0x20 == 'k' && (i+1 == len(text) || !isLetter(text[i+1])) && (i == 0 || !isLetter(text[i-1]) || text[i-1]|0x20 == 'e' || text[i-1]|0x20 == 'm') {
			return true
		}
	}
	return false
}

// readHeader reports whether a line that holds no record starts a sheet, or shows that one lacks its header.
func (r *reader) readHeader(l line) bool {
	if mayBeHeader(l.text) {
		for _, separator := range ",;\t| " {
			s := sheet{separator: separator}
			names := s.cells(strings.TrimLeft(l.text, "# "))
			if s.columns = columnsNamed(names); s.columns != nil && (separator != ' ' || !isProse(s.columns)) {
				r.startSheet(s, names)
				return true
			}
		}
	}
	if r.sheet.columns == nil && !r.sawRecord && r.namedAsSheet && strings.ContainsAny(l.text, ",;\t") &&
		len(slices.DeleteFunc(strings.FieldsFunc(l.text, func(c rune) bool { return strings.ContainsRune(",;\t \"", c) }), notNumber)) >= 3 {
		r.skip(l.number, "the row has no header above it; add one that names the columns m, n and k", "")
		return true
	}
	return false
}

// isProse tells a sentence that mentions m, n and k from a header.
func isProse(columns []column) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c == nil })) <= len(columns)
}

func notNumber(cell string) bool { return strings.Trim(cell, "0123456789") != "" }

func (r *reader) startSheet(s sheet, names []string) {
	var unknown []string
	for i, c := range s.columns {
		if c == nil && names[i] != "" {
			unknown = append(unknown, fmt.Sprintf("%.30q", names[i]))
		} else if j := slices.IndexFunc(s.columns[:i], func(other column) bool { return c != nil && slices.Equal(c, other) }); j >= 0 {
			s.flaw = fmt.Sprintf("the columns %.30q and %.30q mean the same; remove or rename one", names[j], names[i])
		}
	}
	if len(unknown) > 0 && len(r.tally.notes) < maxListedRepeats {
		s.caveat = fmt.Sprintf("%s: these columns are not read: %s", r.file, strings.Join(unknown, ", "))
	}
	r.sheet = s
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|average):?$`)

// readRow reports whether a line is of a sheet's rows. One with no number for m, n or k is a title or a header.
func (r *reader) readRow(l line) bool {
	s := &r.sheet
	if s.columns == nil || len(l.text) > maxRecord && !r.namedAsSheet || strings.HasPrefix(strings.TrimSpace(l.text), "#") && s.open.text == "" {
		return false
	}
	if s.open.text == "" && !r.namedAsSheet && (locate(l.text).format != nil || guess(l.text).format != nil) {
		s.columns = nil
		return false
	}
	if s.open.text != "" {
		l.text, l.number, s.open = s.open.text+"\n"+l.text, s.open.number, line{}
	}
	if r.namedAsSheet && s.quoteOpen(l.text) {
		if s.open = (line{strings.Clone(l.text), l.number, l.end}); len(l.text) > maxEntry {
			r.endSheet()
		}
		return true
	}
	cells, sized := s.cells(strings.Clone(l.text)), false
	for i, c := range s.columns[:min(len(cells), len(s.columns))] {
		sized = sized || c.isSize() && strings.ContainsAny(cells[i], "0123456789") && !isLetter(cells[i][0])
	}
	if !sized || slices.ContainsFunc(cells, totalLabel.MatchString) {
		return false
	}
	a := arguments{reason: s.flaw}
	for i, cell := range cells {
		if i < len(s.columns) {
			s.setCell(&a, s.columns[i], cell)
		} else if cell != "" {
			a.fail("the row has more cells than the header; put a number with separators in quotes")
		}
	}
	if l.end == broken {
		a.fail("the row is cut off before its end")
	}
	c := a.foreignCall()
	c.caveat = s.caveat
	if r.rows = append(r.rows, row{c, l.number}); len(r.rows) == maxWaitingRows {
		r.takeRows()
	}
	return true
}

// quoteOpen reports whether text ends inside a quoted cell. A quote inside a cell, as for inches, opens nothing.
func (s sheet) quoteOpen(text string) bool {
	if s.separator == ' ' || strings.Count(text, `"`)%2 == 0 {
		return false
	}
	cells := s.cells(text + "\x00" + string(s.separator))
	return strings.Contains(cells[len(cells)-1], "\x00")
}

// takeRows settles the rows that wait. Programs print tables of sizes too, so those beside logged calls are passed over.
func (r *reader) takeRows() {
	if len(r.rows) > 0 && r.sawRecord && !r.namedAsSheet {
		r.tally.otherLines += int64(len(r.rows))
		r.tally.noteOnce(r.file + ": a table with the columns m, n and k is taken for the program's output; to tune it, save it as a file of its own")
		r.rows = r.rows[:0]
	}
	for _, row := range r.rows {
		r.take(row.call, row.number)
	}
	r.rows = r.rows[:0]
}

func (r *reader) endSheet() {
	if open := r.sheet.open; open.text != "" {
		r.refuse(open.number, "a cell's quote is never closed; close it, or remove it")
	}
	r.takeRows()
}
