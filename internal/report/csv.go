package report

import "gemmtune/internal/base/csvfile"

func (a analysis) csv() ([]byte, error) {
	rows := make([][]csvfile.Field, 1+len(a.Entries))
	for _, col := range a.columns {
		rows[0] = append(rows[0], csvfile.Field{Text: col.key})
		for i := range a.Entries {
			c := col.of(&a.Entries[i])
			rows[1+i] = append(rows[1+i], csvfile.Field{Text: c.text, Number: c.number != nil})
		}
	}
	return csvfile.Encode(rows...)
}
