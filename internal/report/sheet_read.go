package report

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gemmtune/internal/base/fault"
)

// maxCSVBytes is about a hundred thousand problems.
const maxCSVBytes = 64 << 20

var (
	// headerMark finds the header, and the separator, at one of its keys.
	headerMark = regexp.MustCompile(`(?i)\bspeedup[_ ]low[" ]*([,;\t|])|([,;\t|])[" ]*speedup[_ ]low\b`)
	// quotedFormula is what formulaStart left.
	quotedFormula = regexp.MustCompile(`(^|;)'([\s"]*[=+\-@])`)
)

// Sheet is a CSV file of ours that is being read, maybe after a spreadsheet has saved it.
type Sheet struct {
	decimalComma bool
	header       []string
	// index gives the column of each key.
	index map[string]int

	// cells are the row at hand, and err is its first fault.
	cells []string
	err   error
}

// ReadRows calls add for each row below the header. wanted names the right kind of file, for an error.
func ReadRows(path, wanted string, add func(row *Sheet) error) error {
	content, err := readSheet(path)
	if err != nil {
		return err
	}
	var t Sheet
	return t.walk(path, content, wanted, func(int) error { return add(&t) })
}

func readSheet(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fault.Input("%w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxCSVBytes+1))
	if err != nil {
		return "", fault.Input("%w", err)
	} else if len(data) > maxCSVBytes {
		return "", fault.Input("%s is larger than the limit of %d MiB for a CSV file; split it, or name a run's work folder", path, maxCSVBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

func (t *Sheet) walk(path, content, wanted string, add func(line int) error) error {
	mark := headerMark.FindStringSubmatch(content)
	if mark == nil {
		return fault.Input("%s is no CSV of gemmtune's: it has no column speedup_low; name %s", path, wanted)
	}
	in := csv.NewReader(strings.NewReader(content))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes = rune((mark[1] + mark[2])[0]), -1, true
	in.TrimLeadingSpace, t.decimalComma = in.Comma != '\t', in.Comma != ','
	for rows := 0; ; {
		cells, err := in.Read()
		switch {
		case errors.Is(err, io.EOF) && rows == 0:
			return fault.Input("%s has no problems below its header", path)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fault.Input("%s: %w; save the sheet as CSV again", path, err)
		case !t.take(cells):
			continue
		}
		rows++
		line, _ := in.FieldPos(0)
		if err = add(line); err != nil || t.err != nil {
			return fault.Input("%s:%d: %w; use %s", path, line, cmp.Or(t.err, err), wanted)
		}
	}
}

// take makes cells the row at hand, and reports whether they are more than a header, a title or a blank row.
func (t *Sheet) take(cells []string) bool {
	for i := range cells {
		cells[i] = quotedFormula.ReplaceAllString(oneLine(cells[i]), "$1$2")
	}
	if t.cells = cells; !slices.ContainsFunc(cells, func(cell string) bool { return factKey(cell) == "speedup_low" }) {
		return t.header != nil && strings.Join(cells, "") != ""
	}
	t.header, t.index = cells, map[string]int{}
	for i, name := range slices.Backward(cells) {
		t.index[factKey(name)] = i
	}
	return false
}

// Decimal is a cell that holds a number, with a decimal point.
func (t *Sheet) Decimal(key string) string {
	if t.decimalComma {
		return strings.ReplaceAll(t.Text(key), ",", ".")
	}
	return t.Text(key)
}

// Text is a cell of the row at hand.
func (t *Sheet) Text(key string) string {
	i, known := t.index[key]
	if !known && t.err == nil {
		t.err = fmt.Errorf("the header has no column %s", key)
	}
	if !known || i >= len(t.cells) {
		return ""
	}
	return t.cells[i]
}

func (t *Sheet) expect(ok bool, key, what string) {
	if !ok && t.err == nil {
		t.err = fmt.Errorf("%s is %q, which is not %s", key, t.Text(key), what)
	}
}

// OneOf is a cell that holds one of some words, in any letter case.
func (t *Sheet) OneOf(key string, words ...string) string {
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, t.Text(key)) })
	t.expect(at >= 0, key, strings.Join(words, " or "))
	return words[max(at, 0)]
}

// Measure is a cell that holds a time or a ratio.
func (t *Sheet) Measure(key string) float64 {
	x, err := strconv.ParseFloat(t.Decimal(key), 64)
	t.expect(err == nil && plausible(x), key, "a positive number without thousands marks")
	return x
}
