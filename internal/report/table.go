package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/mitchellh/go-wordwrap"

	"gemmtune/internal/gemm"
)

const (
	tableWidth = 110
	// listItems bounds each list below the table, and skipExamples the problems named for one reason.
	listItems, skipExamples = 10, 3
	keptMark                = "*"
)

// wholeCommand matches a command of ours that has arguments, and not the mere name of one.
var wholeCommand = regexp.MustCompile("`gemmtune [a-z]+ ")

// WriteTable prints the run for a terminal: the program's gain, before and after for the problems that take most time,
// what was skipped, and the GEMM figure last.
func (r Run) WriteTable(out io.Writer) error {
	return r.writeScreen(out, &screen{rows: 30, items: listItems})
}

// WriteBrief is WriteTable with only the top problems and the first of each list, for half a screen.
func (r Run) WriteBrief(out io.Writer) error {
	return r.writeScreen(out, &screen{rows: 5, items: 2, brief: true})
}

func (r Run) writeScreen(out io.Writer, s *screen) error {
	a := analyze(r)
	for _, sentence := range a.Lead() {
		s.paragraph("", sentence)
	}
	fmt.Fprintln(s)
	for _, c := range a.Comparisons() {
		s.comparison(c, a.Device)
	}
	s.between(a)
	var skips, wrong []string
	for _, group := range a.Skips {
		skip := fmt.Sprintf("%s (%s)", group.Reason, problems(len(group.Labels)))
		if !s.brief {
			skip += ":\n" + examples(group.Labels)
		}
		skips = append(skips, skip)
	}
	for _, e := range a.Wrong {
		wrong = append(wrong, strings.TrimSuffix(e.Label+": "+e.Reason, ": "))
	}
	s.list("Skipped:", skips, s.items)
	s.list("Notes:", a.Notes, s.items)
	s.list(a.Alarm(), wrong, listItems)
	s.paragraph("", a.Tally())
	s.paragraph("", a.FallbackSentence())
	s.paragraph("", a.Scope())
	// The GEMM figure is not wrapped, so that the last line holds all of it.
	fmt.Fprintln(s, a.Verdict())
	_, err := io.WriteString(out, s.String())
	return err
}

// screen gathers text that fits a terminal.
type screen struct {
	strings.Builder
	// rows bounds a table of problems, and items a list.
	rows, items int
	brief       bool
}

// paragraph wraps a text. An empty one is left out, unless it is an item of a list.
func (s *screen) paragraph(indent, text string) {
	if text == "" && indent == "" {
		return
	}
	lines := wrap(text, tableWidth-2*len(indent))
	if wholeCommand.MatchString(text) { // A command that is broken in two cannot be pasted.
		lines = []string{text}
	}
	fmt.Fprintln(s, indent+strings.Join(lines, "\n"+indent+indent))
}

func (s *screen) list(title string, items []string, limit int) {
	if len(items) == 0 {
		return
	}
	s.paragraph("", title)
	shown := firstOrAll(items, limit)
	for _, item := range shown {
		s.paragraph("  ", item)
	}
	s.more("  ", len(items)-len(shown))
	if !s.brief {
		fmt.Fprintln(s)
	}
}

// firstOrAll is the first n of a list, or all of it where one is left: saying so would take a line too.
func firstOrAll[T any](list []T, n int) []T {
	if len(list) == n+1 {
		return list
	}
	return first(list, n)
}

// more points to the page for items that were left out.
func (s *screen) more(indent string, left int) {
	if left > 0 {
		s.paragraph(indent, fmt.Sprintf("and %s more in %s", count(left), PageFile))
	}
}

func (s *screen) comparison(c comparison, device string) {
	s.paragraph("", fmt.Sprintf("Against %s on %s:", c.Against, device))
	rows := [][]string{
		{"", "", "µs", "µs", "GF/s", "GF/s", "of", "speed-", "95%", "time"},
		{"problem", "calls", "before", "after", "before", "after", "peak", "up ", "interval", "saved"},
	}
	shown := firstOrAll(c.Entries, s.rows)
	legend := ""
	for _, e := range shown {
		mark := " "
		if e.Status == gemm.Reference {
			mark = keptMark
			legend = "  " + keptMark + " Nothing beat the reference, so it is kept."
		}
		rows = append(rows, []string{
			e.Label, humanize.Comma(e.Calls), amount(*e.ReferenceUS), amount(*e.TunedUS),
			amount(*e.ReferenceGFlops), amount(*e.TunedGFlops), percent(e.TunedShare),
			ratio(e.Speedup) + mark, e.Interval(), duration(*e.SavedUS),
		})
	}
	s.grid(rows)
	if rest := newComparison(c.Against, c.Entries[len(shown):]); len(rest.Entries) > 0 {
		s.paragraph("", fmt.Sprintf("and %s more in %s: %s", count(len(rest.Entries)), CSVFile, rest.Total()))
	}
	s.paragraph("", "All calls: "+c.Total()+"."+legend)
	fmt.Fprintln(s)
}

// grid aligns numbers to the right. The first column takes the room that they leave, and wraps.
func (s *screen) grid(rows [][]string) {
	const gap, minNameWidth = 2, 12
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, field := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(field))
		}
	}
	room := tableWidth
	for _, width := range widths[1:] {
		room -= gap + width
	}
	room = max(room, minNameWidth)
	heads, tails := make([]string, len(rows)), make([]string, len(rows))
	widths[0] = 0
	for i, row := range rows {
		heads[i] = wrap(row[0], room)[0]
		tails[i] = strings.TrimSpace(strings.TrimPrefix(row[0], heads[i]))
		widths[0] = max(widths[0], utf8.RuneCountInString(heads[i]))
	}
	for i, row := range rows {
		fmt.Fprintf(s, "%-*s", widths[0], heads[i])
		for j := 1; j < len(row); j++ {
			fmt.Fprintf(s, "%*s", gap+widths[j], row[j])
		}
		fmt.Fprintln(s)
		if tails[i] != "" {
			s.paragraph("  ", tails[i])
		}
	}
}

func wrap(text string, width int) []string {
	return strings.Split(wordwrap.WrapString(text, uint(width)), "\n")
}

// examples lists the first few names, and says how many more there are.
func examples(names []string) string {
	text := strings.Join(first(names, skipExamples), ", ")
	if more := len(names) - skipExamples; more > 0 {
		text += fmt.Sprintf(" and %s more", count(more))
	}
	return text
}
