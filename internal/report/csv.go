package report

import (
	"bytes"
	"encoding/csv"
	"regexp"
)

// formulaStart finds where a spreadsheet would begin a formula. In many locales a semicolon starts a cell too.
var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@])`)

// Field is one cell of a CSV file. Unless it is a number, a spreadsheet is kept from taking it for a formula.
type Field struct {
	Text   string
	Number bool
}

// CSV writes rows.
func CSV(rows ...[]Field) ([]byte, error) {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	for _, row := range rows {
		record := make([]string, len(row))
		for i, f := range row {
			if record[i] = f.Text; !f.Number {
				record[i] = formulaStart.ReplaceAllString(f.Text, "$1'$2")
			}
		}
		if err := w.Write(record); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return out.Bytes(), w.Error()
}

func (a analysis) csv() ([]byte, error) {
	rows := make([][]Field, 1+len(a.Entries))
	for _, col := range a.columns {
		rows[0] = append(rows[0], Field{Text: col.key})
		for i := range a.Entries {
			c := col.of(&a.Entries[i])
			rows[1+i] = append(rows[1+i], Field{c.text, c.number != nil})
		}
	}
	return CSV(rows...)
}
