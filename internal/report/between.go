package report

import (
	"fmt"
	"strings"
)

const betweenSheet = "Between"

// addBetween adds the sizes that regions and ranges serve. They enter no total, but a wrong result counts like any other.
func (a *analysis) addBetween(rows []Row) {
	a.allBetween = newEntries(rows)
	var valid []entry
	for _, e := range a.allBetween {
		if e.Wrong {
			a.Wrong = append(a.Wrong, e)
		} else if e.Speedup != nil {
			valid = append(valid, e)
		}
	}
	a.Between = newComparison("", valid)
}

// BetweenSentence introduces those sizes. There must be some.
func (a analysis) BetweenSentence() string {
	return fmt.Sprintf("The library also serves sizes that the log does not hold. One from each region or range was checked and timed, but never searched: %s by geometric mean.",
		ratio(a.Between.Geomean))
}

func (s *screen) between(a analysis) {
	if len(a.Between.Entries) == 0 {
		return
	}
	if s.brief {
		s.paragraph("", fmt.Sprintf("The library also serves sizes that the log does not hold: %s by geometric mean of a sample.", ratio(a.Between.Geomean)))
		return
	}
	s.paragraph("", a.BetweenSentence())
	rows := [][]string{{"problem", "sizes served", "µs before", "µs after", "speed-up", "95% interval"}}
	for _, e := range first(a.Between.Entries, listItems) {
		served, _, _ := strings.Cut(e.Solution, ":")
		rows = append(rows, []string{e.Label, served, amount(*e.ReferenceUS), amount(*e.TunedUS), ratio(e.Speedup), e.Interval()})
	}
	s.grid(rows)
	s.more("", len(a.Between.Entries)-listItems)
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
	numbers := b.numberStyle(asMicros)
	for _, e := range a.Between.Entries {
		s.add(numbers, text(e.Label), number(e.ReferenceUS), number(e.TunedUS), number(e.Speedup), text(e.Solution))
	}
	b.colorSpeedups(s.name, 3, 2, s.row)
}
