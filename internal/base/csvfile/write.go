package csvfile

import (
	"bytes"
	"encoding/csv"
	"regexp"
)

var (
	// formula matches where a spreadsheet would start a formula. In many locales a semicolon starts a cell too.
	formula        = regexp.MustCompile(`(^|;)([\s"]*[=+\-@])`)
	escapedFormula = regexp.MustCompile(`(^|;)'([\s"]*[=+\-@])`)
)

// Field is a cell to write. Unless it is a number, it is escaped so that no spreadsheet takes it for a formula.
type Field struct {
	Text   string
	Number bool
}

// Encode writes rows in UTF-8, with commas.
func Encode(rows ...[]Field) ([]byte, error) {
	records := make([][]string, len(rows))
	for i, row := range rows {
		for _, f := range row {
			if !f.Number {
				f.Text = formula.ReplaceAllString(f.Text, "$1'$2")
			}
			records[i] = append(records[i], f.Text)
		}
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(records)
	return out.Bytes(), err
}

// Unescape undoes Encode's escaping of formulas.
func Unescape(cell string) string { return escapedFormula.ReplaceAllString(cell, "$1$2") }
