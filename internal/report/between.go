package report

import (
	"fmt"
	"slices"
	"strings"
)

const betweenSheet = "Between"

// addBetween takes the sizes that ranges serve. They stand apart, except that a wrong result is as alarming as any.
func (a *analysis) addBetween(rows []Row) {
	for _, row := range rows {
		a.between = append(a.between, newEntry(row))
	}
	label(a.between)
	for _, e := range a.between {
		if e.Wrong {
			a.Wrong, a.wrongBetween = append(a.Wrong, e), a.wrongBetween+1
		}
	}
	a.Between = compare("", slices.DeleteFunc(slices.Clone(a.between), func(e entry) bool { return e.Speedup == nil }))
}

// BetweenWords says what the sizes between are. There must be some.
func (a analysis) BetweenWords() string {
	return fmt.Sprintf("Ranges serve sizes that the log does not hold. One size of each was checked and timed, but never searched: %s by geometric mean.",
		ratio(a.Between.Geomean))
}

func (s *screen) between(a analysis) {
	if len(a.Between.Entries) == 0 {
		return
	}
	s.paragraph("", a.BetweenWords())
	rows := [][]string{{"problem", "range", "µs before", "µs after", "speed-up", "95% interval"}}
	for _, e := range first(a.Between.Entries, listItems) {
		served, _, _ := strings.Cut(e.Solution, ":")
		rows = append(rows, []string{e.Label, served, amount(*e.ReferenceUS), amount(*e.TunedUS), ratio(e.Speedup), e.Interval()})
	}
	s.grid(rows)
	if more := len(a.Between.Entries) - listItems; more > 0 {
		s.paragraph("", fmt.Sprintf("and %s more in %s", count(more), PageFile))
	}
	fmt.Fprintln(s)
}

func (b *book) between(a analysis) {
	if len(a.Between.Entries) == 0 {
		return
	}
	b.addSheet(betweenSheet)
	s := sheet{book: b, name: betweenSheet}
	b.check(b.SetColWidth(s.name, "A", "A", 40))
	b.check(b.SetColWidth(s.name, "B", "D", 14))
	b.check(b.SetColWidth(s.name, "E", "E", 100))
	s.header(text("Size that was not searched"), text("µs before"), text("µs after"), text("Speed-up"), text("Range and solution"))
	numbers := b.numberStyle("#,##0.00")
	for _, e := range a.Between.Entries {
		s.add(numbers, text(e.Label), number(e.ReferenceUS), number(e.TunedUS), number(e.Speedup), text(e.Solution))
	}
	b.colorSpeedups(s.name, 3, 2, s.row)
}
