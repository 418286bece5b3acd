package report

import (
	"bytes"
	"encoding/csv"
	"regexp"
)

// formulaStart finds where a spreadsheet would begin a formula. In many locales a semicolon starts a cell too.
var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@])`)

func (a analysis) csv() ([]byte, error) {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	record := make([]string, len(a.columns))
	for i, col := range a.columns {
		record[i] = formulaStart.ReplaceAllString(col.key, "$1'$2")
	}
	if err := w.Write(record); err != nil {
		return nil, err
	}
	for row := range a.Entries {
		for i, col := range a.columns {
			c := col.of(&a.Entries[row])
			record[i] = c.text
			if c.number == nil {
				record[i] = formulaStart.ReplaceAllString(c.text, "$1'$2")
			}
		}
		if err := w.Write(record); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return out.Bytes(), w.Error()
}
