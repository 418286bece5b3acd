package compare

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/report"
)

// Show prints the comparison, writes the files that the options name, and returns the gate's error.
// An old run without rows stands for none.
func Show(old, next report.Run, o Options, out io.Writer) error {
	c, err := newComparison(old, next, o)
	if err != nil {
		return err
	}
	for _, file := range []struct {
		path   string
		render func() ([]byte, error)
	}{{o.Markdown, c.markdown}, {o.JUnit, c.junit}} {
		if file.path == "" {
			continue
		}
		data, err := file.render()
		if err == nil {
			err = fileio.Write(file.path, data)
		}
		if err != nil {
			return err
		}
	}
	if len(old.Rows) > 0 {
		if _, err := out.Write(c.table()); err != nil {
			return err
		}
	}
	return c.gate()
}

const absent = "–"

func (c comparison) header() []string {
	if c.Raw {
		return []string{"problem", "old µs", "new µs", "change", "within", "verdict"}
	}
	return []string{"problem", "old speed-up", "new speed-up", "change", "within", "verdict"}
}

func (c comparison) cells(p pair) []string {
	side := func(r report.Row) string {
		if !r.Verified {
			return absent
		}
		if c.Raw {
			return fmt.Sprintf("%.2f", r.TunedUS)
		}
		return fmt.Sprintf("%.2f×", r.Speedup)
	}
	change, interval := absent, absent
	if p.change > 0 {
		change = fmt.Sprintf("%.2f×", p.change)
		interval = fmt.Sprintf("%.2f–%.2f", p.low, p.high)
	}
	return []string{p.label, side(p.old), side(p.new), change, interval, strings.TrimSuffix(p.verdict.String()+": "+p.why(), ": ")}
}

// headline sums the comparison up, and ends with what the gate says.
func (c comparison) headline() string {
	text := "Problems: " + c.tally(func(verdict) bool { return true }) + "."
	if overall := c.overall(); overall > 0 {
		text += fmt.Sprintf(" Weighted by calls, the new run is %.2f× as fast as the old.", overall)
	}
	switch {
	case len(c.old.Rows) > 0 && c.new.EmulateF32 && !c.old.EmulateF32:
		text += " Only the new run has --emulate-f32."
	case c.old.EmulateF32 && !c.new.EmulateF32:
		text += " Only the old run has --emulate-f32."
	}
	if len(c.old.Changes) > 0 {
		text += " The changes are from the two libraries themselves, not from the stored figures."
	}
	if c.tally(func(v verdict) bool { return v == unsure }) != "" {
		text += " What is unsure looks slower, but within the noise; time both runs on an idle machine to tell."
	}
	switch {
	case c.Margin == 0:
		return text + " There is no gate without --perf-margin."
	case c.gate() != nil:
		return text + " The gate failed."
	}
	return text + " The gate passed."
}

func (c comparison) table() []byte {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(c.header(), "\t"))
	for _, p := range c.pairs {
		fmt.Fprintln(table, strings.Join(c.cells(p), "\t"))
	}
	_ = table.Flush() // Writing to a buffer cannot fail.
	return fmt.Appendf(text.Bytes(), "\n%s\n", c.headline())
}
