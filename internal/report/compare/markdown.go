package compare

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gemmtune/internal/report"
)

// markdownRows keeps the summary within what a pull request's comment holds. The worst problems come first.
const markdownRows = 200

// markup is what could start formatting, a link, a mention or HTML.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$!#@]")

func (c comparison) markdown() ([]byte, error) {
	var text bytes.Buffer
	row := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(&text, "| %s ", markup.ReplaceAllString(cell, `\$0`))
		}
		text.WriteString("|\n")
	}
	header := func(cells ...string) {
		row(cells...)
		text.WriteString(strings.Repeat("| --- ", len(cells)) + "|\n")
	}
	text.WriteString("## gemmtune\n\n")
	if c.new.Program != nil || c.new.Recording != nil || len(c.new.Doubts) > 0 || c.new.EmulateF32 {
		fmt.Fprintf(&text, "%s\n\n", markup.ReplaceAllString(c.new.Lead(), `\$0`))
	}
	fmt.Fprintf(&text, "**%s**\n\n", c.headline())

	var tags []string
	for _, tag := range slices.Concat(c.new.Tags, c.old.Tags) {
		if !slices.Contains(tags, tag.Name) {
			tags = append(tags, tag.Name)
		}
	}
	header(append([]string{"run", "device", "reference"}, tags...)...)
	runRow := func(which string, r report.Run) {
		cells := []string{which, r.Device, r.Reference}
		for _, name := range tags {
			cells = append(cells, report.Value(r.Tags, name))
		}
		if len(r.Rows) > 0 {
			row(cells...)
		}
	}
	runRow("old", c.old)
	runRow("new", c.new)

	text.WriteByte('\n')
	header(c.header()...)
	for _, p := range c.pairs[:min(len(c.pairs), markdownRows)] {
		row(c.cells(p)...)
	}
	if more := len(c.pairs) - markdownRows; more > 0 {
		fmt.Fprintf(&text, "\n%d more problems are not shown.\n", more)
	}
	return text.Bytes(), nil
}
