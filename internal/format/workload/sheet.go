package workload

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"gemmtune/internal/base/csvfile"
)

// sheet is a table of sizes as a spreadsheet saves it: a header with m, n and k, then a row for each problem.
type sheet struct {
	separator rune
	names     []string
	columns   []column
	// writer is nil for a sheet that a person made.
	writer *sheetWriter
	// flaw is why no row can be read, and caveat names the columns that are not read.
	flaw, caveat string
	// unfinished is the start of a row with a line break inside a quoted cell.
	unfinished line
}

// row is a sheet's row, held back until the file shows whether it is a sheet or a log.
type row struct {
	call
	number int
}

const maxWaitingRows = 10_000

func namedAsSheet(path string) bool {
	path = strings.ToLower(path)
	for _, c := range compressions {
		path = strings.TrimSuffix(path, c.extension)
	}
	extension := filepath.Ext(path)
	return extension == ".csv" || extension == ".tsv"
}

// narrow turns the full-width letters and digits of East Asian keyboards into ASCII.
func narrow(cells []string) []string {
	for i, cell := range cells {
		cells[i] = width.Fold.String(cell)
	}
	return cells
}

// mayBeHeader is a quick test that spares most lines the splitting. A header has a k on its own, or at the end
// of a name such as SizeK or dimK.
func mayBeHeader(text string) bool {
	const lowerCase = 0x20
	for i := range len(text) {
		if text[i]|lowerCase != 'k' || i+1 < len(text) && isLetter(text[i+1]) {
			continue
		}
		if i == 0 || !isLetter(text[i-1]) || text[i-1]|lowerCase == 'e' || text[i-1]|lowerCase == 'm' {
			return true
		}
	}
	return false
}

func isHeader(names []string, separator rune) bool {
	columns := columnsNamed(narrow(names))
	known := 0
	for _, c := range columns {
		if c != nil {
			known++
		}
	}
	// A sentence may mention m, n and k too, but most of its words name no column.
	return columns != nil && (separator != csvfile.Blanks || 2*known > len(columns))
}

// readHeader reports whether a line that holds no record starts a sheet, or shows that one lacks its header.
func (r *reader) readHeader(l line) bool {
	if len(l.text) < maxRecord && mayBeHeader(l.text) {
		if names, separator := csvfile.FindHeader(strings.TrimLeft(l.text, "# "), isHeader); names != nil {
			r.startSheet(narrow(names), separator)
			return true
		}
	}
	if r.sheet.columns == nil && !r.sawRecord && (r.namedAsSheet && looksLikeSizes(l.text) || vendorRow.MatchString(l.text)) {
		r.skip(l.number, "the row has no header above it; add one that names the columns m, n and k", "")
		return true
	}
	return false
}

// vendorRow is how a row of AMD's tuning files starts.
var vendorRow = regexp.MustCompile(`^ *[NTC],[NTC](,\d+){4},`)

// looksLikeSizes reports whether a line has separators and at least three whole numbers.
func looksLikeSizes(text string) bool {
	cells := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(",;\t \"", c) })
	return strings.ContainsAny(text, ",;\t") && len(slices.DeleteFunc(cells, notNumber)) >= 3
}

func notNumber(cell string) bool { return strings.Trim(cell, "0123456789") != "" }

func (r *reader) startSheet(names []string, separator rune) {
	s := sheet{separator: separator, columns: columnsNamed(names)}
	keys := make([]string, len(names))
	for i, name := range names {
		s.names, keys[i] = append(s.names, strings.Clone(name)), columnKey(name)
	}
	if i := slices.IndexFunc(sheetWriters, func(w sheetWriter) bool { return w.wrote(keys) }); i >= 0 {
		s.writer = &sheetWriters[i]
	}
	var unknown []string
	for i, c := range s.columns {
		first := slices.IndexFunc(s.columns, func(other column) bool { return slices.Equal(c, other) })
		switch {
		case c == nil && names[i] != "":
			unknown = append(unknown, fmt.Sprintf("%.30q", names[i]))
		case c != nil && first < i && unserved[c[0]] == "" && c[0] != argFunction && c[0] != argStorage:
			s.flaw = fmt.Sprintf("the columns %.30q and %.30q mean the same; remove or rename one", names[first], names[i])
		}
	}
	if len(unknown) > 0 && len(r.tally.notes) < maxListedRepeats {
		s.caveat = fmt.Sprintf("%s: these columns are not read: %s", r.file, strings.Join(unknown, ", "))
	}
	if s.writer == nil && aiterFileName.MatchString(r.file) {
		r.tally.noteOnce("a file is named as aiter's are, but has none of its columns, so it is read as a plain sheet in f32; " +
			"for linear layers, add the columns bias, dtype and outdtype")
	}
	r.sheet = s
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|average):?$`)

// isDataRow is false for a title or a header, which have no number for m, n or k, and for a row of totals.
func (s sheet) isDataRow(cells []string) bool {
	for i, c := range s.columns[:min(len(cells), len(s.columns))] {
		if c.isSize() && strings.ContainsAny(cells[i], "0123456789") && !isLetter(cells[i][0]) {
			return !slices.ContainsFunc(cells, totalLabel.MatchString)
		}
	}
	return false
}

// errorCell is a spreadsheet's error, such as #REF! or #N/A, at the start of a row. It is no comment.
var errorCell = regexp.MustCompile(`^#[A-Z/0]+[!?]?[,;\t|]`)

// readRow reads a line as a row of the current sheet, and reports whether it is one.
func (r *reader) readRow(l line) bool {
	s := &r.sheet
	switch {
	case s.columns == nil || len(l.text) > maxRecord && !r.namedAsSheet:
		return false
	case s.unfinished.text != "":
		l = line{s.unfinished.text + "\n" + l.text, s.unfinished.number, l.end}
		s.unfinished = line{}
	case strings.HasPrefix(strings.TrimSpace(l.text), "#") && !errorCell.MatchString(l.text):
		return false
	case !r.namedAsSheet && (locate(l.text).format != nil || guess(l.text).format != nil):
		s.columns = nil // A logged call ends the sheet.
		return false
	}
	l.text = strings.Clone(l.text)
	if r.namedAsSheet && csvfile.QuoteOpen(l.text, s.separator) {
		s.unfinished = l
		if len(l.text) > maxEntry {
			r.endSheet()
		}
		return true
	}
	cells := narrow(csvfile.Split(l.text, s.separator))
	if !s.isDataRow(cells) {
		return false
	}
	c := s.call(cells, l.end)
	r.rows = append(r.rows, row{c, l.number})
	if len(r.rows) == maxWaitingRows {
		r.takeRows()
	}
	return true
}

// call reads the cells of a row.
func (s sheet) call(cells []string, end ending) call {
	a := arguments{reason: s.flaw}
	// People leave out empty cells at the end of a row, and tools never do.
	lacksCells := len(cells) < len(s.columns) && slices.ContainsFunc(s.columns[len(cells):], func(c column) bool { return c != nil })
	if end == broken || lacksCells && s.writer != nil {
		a.fail("the row is cut off before its end")
	} else if lacksCells && end == endOfFile {
		a.fail(reasonCut)
	}
	for i, cell := range cells {
		if i < len(s.columns) {
			s.setCell(&a, s.columns[i], s.names[i], cell)
		} else if cell != "" {
			a.fail("the row has more cells than the header; put a number with separators in quotes")
		}
	}
	if s.writer != nil && s.writer.adjust != nil {
		s.writer.adjust(&a)
	}
	c := a.foreignCall()
	c.caveat = s.caveat
	if s.writer != nil {
		c.job.Callers = s.writer.callers
	}
	return c
}

// takeRows counts the rows held back. Programs print tables of sizes too, so those beside logged calls are dropped.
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
	if l := r.sheet.unfinished; l.text != "" {
		r.refuse(l.number, "a cell's quote is never closed; close it, or remove it")
	}
	r.takeRows()
}
