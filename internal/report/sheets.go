package report

import (
	"fmt"

	"github.com/xuri/excelize/v2"
)

// chartRows is the number of problems in a chart.
const chartRows = 20

// sheet fills a short sheet from the top.
type sheet struct {
	*book
	name string
	row  int
}

// add writes the next row. Its numbers take the given style.
func (s *sheet) add(numbers int, cells ...cell) {
	s.row++
	for i, c := range cells {
		name := s.at(i, s.row)
		switch {
		case c.number != nil:
			s.check(s.SetCellFloat(s.name, name, *c.number, -1, 64))
			s.check(s.SetCellStyle(s.name, name, name, numbers))
		case c.text != "":
			s.check(s.SetCellStr(s.name, name, c.text))
		}
	}
}

// styleRow styles the first cells of the last row.
func (s *sheet) styleRow(cells, style int) {
	s.check(s.SetCellStyle(s.name, s.at(0, s.row), s.at(cells-1, s.row), style))
}

func (s *sheet) header(titles ...cell) {
	s.add(0, titles...)
	s.styleRow(len(titles), s.headerStyle("right"))
	s.styleRow(1, s.headerStyle("left"))
}

// sentence writes a text across the summary's columns. Merged cells do not grow to fit, hence the height.
func (s *sheet) sentence(words string, font excelize.Font) {
	const span, lineLength, lineHeight = 4, 85, 17
	if words == "" {
		return
	}
	s.add(0, text(words))
	s.check(s.MergeCell(s.name, s.at(0, s.row), s.at(span-1, s.row)))
	s.styleRow(span, s.style(excelize.Style{Font: &font, Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}}))
	s.check(s.SetRowHeight(s.name, s.row, min(float64(lineHeight*len(wrap(words, lineLength))), excelize.MaxRowHeight)))
}

func (b *book) summary(a analysis) {
	s := sheet{book: b, name: summarySheet}
	b.check(b.SetColWidth(s.name, "A", "A", 54))
	b.check(b.SetColWidth(s.name, "B", "D", 16))
	b.check(b.SetSheetView(s.name, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	s.sentence("gemmtune on "+a.Device, excelize.Font{Bold: true, Size: 12, Color: accent})
	s.sentence(a.Alarm(), excelize.Font{Bold: true, Size: 12, Color: alarm})
	s.sentence(a.ProgramSentence(), excelize.Font{Bold: true, Size: 12})
	s.sentence(a.Advice(), excelize.Font{Bold: true})
	for _, doubt := range a.Doubts {
		s.sentence(doubt, excelize.Font{Bold: true, Color: alarm})
	}
	s.sentence(a.EmulationSentence(), excelize.Font{})
	s.sentence(a.Verdict(), excelize.Font{})
	s.sentence(a.Scope(), excelize.Font{})
	s.sentence(a.FallbackSentence(), excelize.Font{})
	s.sentence(a.Tally(), excelize.Font{})
	ratios := b.numberStyle(asRatio)
	times := b.numberStyle("#,##0.000")
	for _, c := range a.Comparisons() {
		s.row++
		s.header(text("Against "+c.Against), cell{})
		s.add(ratios, text("Speed-up weighted by calls"), number(c.Weighted))
		s.add(ratios, text("Speed-up, geometric mean"), number(c.Geomean))
		s.add(b.numberStyle(asWhole), text("Problems"), integer(int64(len(c.Entries))))
		s.add(times, text("All calls before, ms"), number(new(c.BeforeUS/1e3)))
		s.add(times, text("All calls after, ms"), number(new(c.AfterUS/1e3)))
		s.add(times, text("Time saved, ms"), number(new((c.BeforeUS-c.AfterUS)/1e3)))
	}
	if len(a.Headline.Entries) > 0 {
		s.chart(a.Headline)
	}
}

// chart draws the heaviest problems from a table of its own, which sorting the Problems sheet leaves alone.
func (s *sheet) chart(c comparison) {
	entries := first(c.Entries, chartRows)
	s.row++
	s.header(text("Problems that took most time"), text("Speed-up"), text("95% low"), text("95% high"))
	top := s.row + 1
	for _, e := range entries {
		s.add(s.numberStyle(asRatio), text(e.Label), number(e.Speedup), number(e.SpeedupLow), number(e.SpeedupHigh))
	}
	s.colorSpeedups(s.name, 1, top, s.row)
	span := func(col string) string { return fmt.Sprintf("%s!$%s$%d:$%[2]s$%[4]d", s.name, col, top, s.row) }
	font := excelize.Font{Color: "333333", Size: 9}
	s.check(s.AddChart(s.name, "F1", &excelize.Chart{
		Type: excelize.Bar,
		Series: []excelize.ChartSeries{{
			Name: fmt.Sprintf("%s!$B$%d", s.name, top-1), Categories: span("A"), Values: span("B"), Fill: solid(accent),
		}},
		Title: excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{
			Text: "Speed-up over " + c.Against, Font: &excelize.Font{Bold: true, Size: 12, Color: font.Color},
		}}},
		Dimension:  excelize.ChartDimension{Width: 720, Height: uint(140 + 26*len(entries))},
		Legend:     excelize.ChartLegend{Position: "none"},
		VaryColors: new(false),
		GapWidth:   new(uint(50)),
		XAxis:      excelize.ChartAxis{ReverseOrder: true, Font: font},
		YAxis:      excelize.ChartAxis{Minimum: new(0.0), MajorGridLines: true, Font: font},
		PlotArea:   excelize.ChartPlotArea{ShowVal: true, NumFmt: excelize.ChartNumFmt{CustomNumFmt: asRatio}},
	}))
}

// run lists the hardware, the versions and what was left out.
func (b *book) run(a analysis) {
	s := sheet{book: b, name: runSheet}
	b.check(b.SetColWidth(s.name, "A", "A", 26))
	b.check(b.SetColWidth(s.name, "B", "B", 100))
	wrapped := b.style(excelize.Style{Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}})
	line := func(name, value string) {
		s.add(0, text(name), text(value))
		s.styleRow(2, wrapped)
	}
	s.header(text("Run"), cell{})
	for _, f := range a.AllFacts() {
		line(f.Name, f.Value)
	}
	for _, group := range a.Skips {
		line("Skipped "+problems(len(group.Labels)), group.Reason)
	}
	for _, note := range a.Notes {
		line("Note", note)
	}
}
