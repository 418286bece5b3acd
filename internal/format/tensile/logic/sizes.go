package logic

import (
	"bytes"
	"encoding/csv"
	"errors"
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

// MaxSizesBytes bounds a list of sizes: about half a million rows.
const MaxSizesBytes = 16 << 20

// ReadSizes reads a CSV whose rows are M, N, batch and K, as a spreadsheet saves it. A header may put the
// columns in another order or leave batch out. Other columns are ignored.
func ReadSizes(path string) ([]Size, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxSizesBytes+1))
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	if len(data) > MaxSizesBytes {
		return nil, fault.Input("%s: larger than the limit of %d MiB for a list of sizes; split it", path, MaxSizesBytes>>20)
	}
	return parseSizes(path, data)
}

var (
	sizeColumns = []string{"M", "N", "batch", "K"}
	commentLine = regexp.MustCompile(`(?m)^#.*`)
	// A row that starts with #REF! or #N/A is a size that went wrong, not a comment.
	errorCell = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|#+)[,;|\t]`)
)

func parseSizes(path string, data []byte) ([]Size, error) {
	if bytes.ContainsRune(data, 0) {
		return nil, fault.Input("%s: not a text file; save the sheet as CSV", path)
	}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	content = commentLine.ReplaceAllStringFunc(content, func(line string) string {
		if errorCell.MatchString(line) {
			return line
		}
		return ""
	})
	r := csv.NewReader(strings.NewReader(content))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator(content), -1, true
	r.TrimLeadingSpace = r.Comma != '\t'
	var sizes []Size
	var columns []int
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fault.Input("%s: %w; save the sheet as CSV again", path, err)
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
		numeric := slices.ContainsFunc(cells, numberLike.MatchString)
		if header := headerColumns(cells); header != nil {
			columns = header
			continue
		} else if first < 0 || !numeric && sizes == nil {
			continue // A blank row or a title.
		} else if columns == nil {
			columns = []int{first, first + 1, first + 2, first + 3}
		}
		size, err := parseSize(cells, columns, r.Comma)
		if err != nil {
			line, _ := r.FieldPos(0)
			return nil, fault.Input("%s:%d: %w; write each size as M,N,batch,K in whole numbers", path, line, err)
		}
		sizes = append(sizes, size)
	}
	if sizes == nil {
		return nil, fault.Input("%s holds no sizes; write each on a line as M,N,batch,K", path)
	}
	return sizes, nil
}

// separator is the mark that splits the most lines into columns.
func separator(content string) rune {
	best, most := ',', 0
	for _, mark := range "\t;|, " {
		lines := 0
		for line := range strings.Lines(content) {
			if strings.Count(line, string(mark)) >= 2 && strings.ContainsAny(line, "0123456789") {
				lines++
			}
		}
		if lines > most && (mark != ' ' || most == 0) {
			best, most = mark, lines
		}
	}
	return best
}

var notLetter = regexp.MustCompile(`[^a-z]`)

// headerColumns is the position of each of sizeColumns, -1 for a missing batch, or nil if cells is no header.
func headerColumns(cells []string) []int {
	columns := []int{-1, -1, -1, -1}
	for i, cell := range slices.Backward(cells) {
		switch notLetter.ReplaceAllString(strings.ToLower(cell), "") {
		case "m":
			columns[0] = i
		case "n":
			columns[1] = i
		case "b", "batch", "batches", "batchcount", "batchsize":
			columns[2] = i
		case "k":
			columns[3] = i
		}
	}
	if min(columns[0], columns[1], columns[3]) < 0 {
		return nil
	}
	return columns
}

func parseSize(cells []string, columns []int, separator rune) (Size, error) {
	size := Size{0, 0, 1, 0}
	for i, column := range columns {
		if column < 0 {
			continue
		}
		if column >= len(cells) || cells[column] == "" {
			return nil, errors.New(sizeColumns[i] + " is missing")
		}
		var ok bool
		if size[i], ok = wholeNumber(cells[column], separator); !ok {
			return nil, errors.New(sizeColumns[i] + " is " + strconv.Quote(cells[column]) + ", which is not clearly a whole number")
		}
	}
	return size, nil
}

var (
	numberLike = regexp.MustCompile(`^[-+]?\d[\d.,' \x{a0}\x{202f}]*$`)
	// A number with no fraction, with its thousands set apart or with zero decimals.
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}([.,' \x{a0}\x{202f}]\d{3})+$`)
	noFraction = regexp.MustCompile(`[.,]00?$`)
	exponent   = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?(\d\d?)$`)
	notDigit   = regexp.MustCompile(`\D`)
)

func wholeNumber(cell string, separator rune) (int64, bool) {
	if m := exponent.FindStringSubmatch(cell); m != nil {
		// Only with all its digits: 1.02E+03 may be a rounded 1024.
		power, _ := strconv.Atoi(m[3])
		if len(m[2]) < power || strings.Trim(m[2][power:], "0") != "" {
			return 0, false
		}
		cell = m[1] + m[2][:power]
	}
	cell = noFraction.ReplaceAllString(cell, "")
	if grouped.MatchString(cell) {
		// 64.000 is 64 in one country and 64000 in another; beside comma separators a comma is never decimal.
		if len(cell) <= len("999.000") && (strings.HasSuffix(cell, ".000") || strings.HasSuffix(cell, ",000") && separator != ',') {
			return 0, false
		}
		cell = notDigit.ReplaceAllString(cell, "")
	}
	n, err := strconv.ParseInt(cell, 10, 64)
	return n, err == nil && n >= 0
}
