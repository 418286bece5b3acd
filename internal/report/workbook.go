package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/xuri/excelize/v2"

	"gemmtune/internal/gemm"
)

const (
	summarySheet  = "Summary"
	problemsSheet = "Problems"
	runSheet      = "Run"

	accent = "1F5FA8"
	alarm  = "B3261E"
)

// book is a workbook being made. It keeps the first error, so that callers need not check each step.
type book struct {
	*excelize.File
	err error
}

func (b *book) check(err error) { b.err = cmp.Or(b.err, err) }

func (b *book) style(s excelize.Style) int {
	if s.Font != nil { // A font that is given inherits nothing from the workbook's own.
		s.Font.Family = "Calibri"
		s.Font.Size = cmp.Or(s.Font.Size, 11)
	}
	id, err := b.NewStyle(&s)
	b.check(err)
	return id
}

func (b *book) numberStyle(format string) int { return b.style(excelize.Style{CustomNumFmt: &format}) }

func (b *book) headerStyle(align string) int {
	return b.style(excelize.Style{
		Font: &excelize.Font{Bold: true, Color: "FFFFFF"}, Fill: solid(accent),
		Alignment: &excelize.Alignment{WrapText: true, Horizontal: align, Vertical: "center"},
	})
}

func solid(color string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{color}}
}

// at names the cell in a column counted from 0 and a row counted from 1.
func (b *book) at(col, row int) string {
	name, err := excelize.CoordinatesToCellName(col+1, row)
	b.check(err)
	return name
}

// addSheet adds a sheet that prints one page wide.
func (b *book) addSheet(name string) {
	_, err := b.NewSheet(name)
	b.check(err)
	b.check(b.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	b.check(b.SetPageLayout(name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToHeight: new(0)}))
}

func (a analysis) workbook() ([]byte, error) {
	b := &book{File: excelize.NewFile()}
	b.check(b.SetSheetName(b.GetSheetName(0), summarySheet))
	b.check(b.SetDocProps(&excelize.DocProperties{Title: "gemmtune report", Creator: "gemmtune"}))
	b.addSheet(summarySheet)
	b.addSheet(problemsSheet)
	b.addSheet(runSheet)
	b.summary(a)
	b.run(a)
	b.between(a)
	b.problems(a)
	// excelize lists a chart's content types in map order, which would change the bytes from run to run.
	types := b.ContentTypes.Defaults
	sort.Slice(types, func(i, j int) bool { return types[i].Extension < types[j].Extension })
	data, err := b.WriteToBuffer()
	if err := errors.Join(b.err, err, b.Close()); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// problems streams the sheet with a row per problem: wrong results, then by time taken, then the skipped.
func (b *book) problems(a analysis) {
	skipped := slices.DeleteFunc(slices.Clone(a.Entries), func(e entry) bool { return e.Status != gemm.Skipped })
	entries := slices.Concat(a.Wrong, a.verified(), skipped)
	last := max(len(entries), 1) + 1
	b.check(b.AutoFilter(problemsSheet, "A1:"+b.at(len(a.columns)-1, last), nil))
	speedup := slices.IndexFunc(a.columns, func(c column) bool { return c.key == speedupKey })
	b.colorSpeedups(problemsSheet, speedup, 2, last)

	stream, err := b.NewStreamWriter(problemsSheet)
	if err != nil {
		b.check(err)
		return
	}
	b.check(stream.SetPanes(&excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}))
	values := make([]any, len(a.columns))
	styles := make([]int, len(a.columns))
	for i, col := range a.columns {
		b.check(stream.SetColWidth(i+1, i+1, col.width))
		values[i] = excelize.Cell{Value: col.title, StyleID: b.headerStyle("center")}
		styles[i] = b.numberStyle(col.format)
	}
	b.check(stream.SetRow("A1", values, excelize.RowOpts{Height: 32}))
	indent := &excelize.Alignment{Horizontal: "left", Indent: 1}
	plain := b.style(excelize.Style{Alignment: indent})
	wrong := b.style(excelize.Style{Alignment: indent, Font: &excelize.Font{Bold: true, Color: alarm}})
	for row := range entries {
		e := &entries[row]
		for i, col := range a.columns {
			c := col.of(e)
			switch {
			case c.number != nil:
				values[i] = excelize.Cell{Value: *c.number, StyleID: styles[i]}
			case c.text == "":
				values[i] = nil
			case e.Wrong && c.text == string(e.Status):
				values[i] = excelize.Cell{Value: "WRONG", StyleID: wrong}
			case e.Wrong:
				values[i] = excelize.Cell{Value: c.text, StyleID: wrong}
			default:
				values[i] = excelize.Cell{Value: c.text, StyleID: plain}
			}
		}
		b.check(stream.SetRow(b.at(0, row+2), values))
	}
	b.check(stream.Flush())
}

// colorSpeedups shades by fixed values, so that 1.00× is white in every run.
func (b *book) colorSpeedups(sheet string, col, firstRow, lastRow int) {
	cells := fmt.Sprintf("%s:%s", b.at(col, firstRow), b.at(col, lastRow))
	b.check(b.SetConditionalFormat(sheet, cells, []excelize.ConditionalFormatOptions{{
		Type: "3_color_scale", Criteria: "=",
		MinType: "num", MinValue: "0.8", MinColor: "#F4A09A",
		MidType: "num", MidValue: "1", MidColor: "#FFFFFF",
		MaxType: "num", MaxValue: "2", MaxColor: "#7CCB92",
	}}))
}
