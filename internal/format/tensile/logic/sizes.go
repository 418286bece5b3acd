package logic

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

var (
	// sizesLimit allows about half a million rows.
	sizesLimit  = fileio.Limit{Bytes: 16 << 20, Kind: "a list of sizes", Remedy: "split it"}
	sizeColumns = []string{"M", "N", "batch", "K"}

	commentLine = regexp.MustCompile(`(?m)^#.*`)
	// A row that starts with #REF! or #N/A is a size that went wrong, not a comment.
	errorCell  = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|#+)[,;|\t]`)
	numberLike = regexp.MustCompile(`^[-+]?\d[\d.,' \x{a0}\x{202f}]*$`)
	notLetter  = regexp.MustCompile(`[^a-z]`)
)

// ReadSizes reads a CSV whose rows are M, N, batch and K. A header may put the columns in another order or
// leave batch out. Other columns are ignored.
func ReadSizes(path string) ([]Size, error) {
	content, err := csvfile.Read(path, sizesLimit)
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(content, 0) {
		return nil, fault.Input("%s: not a text file; save the sheet as CSV", path)
	}
	content = commentLine.ReplaceAllStringFunc(content, func(line string) string {
		if errorCell.MatchString(line) {
			return line
		}
		return ""
	})
	separator := csvfile.GuessSeparator(content)
	var sizes []Size
	var columns []int
	for line, cells := range csvfile.Rows(content, separator) {
		if header := headerColumns(cells); header != nil {
			columns = header
			continue
		}
		if sizes == nil && !slices.ContainsFunc(cells, numberLike.MatchString) {
			continue // a title
		}
		if columns == nil {
			first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
			columns = []int{first, first + 1, first + 2, first + 3}
		}
		size, err := parseSize(cells, columns, separator)
		if err != nil {
			return nil, fault.Input("%s:%d: %w; write each size as M,N,batch,K in whole numbers", path, line, err)
		}
		sizes = append(sizes, size)
	}
	if sizes == nil {
		return nil, fault.Input("%s holds no sizes; write each on a line as M,N,batch,K", path)
	}
	return sizes, nil
}

// headerColumns returns the position of each of sizeColumns, -1 for a missing batch, or nil if cells is no header.
func headerColumns(cells []string) []int {
	m, n, batch, k := -1, -1, -1, -1
	for i, cell := range slices.Backward(cells) {
		switch notLetter.ReplaceAllString(strings.ToLower(cell), "") {
		case "m":
			m = i
		case "n":
			n = i
		case "b", "batch", "batches", "batchcount", "batchsize":
			batch = i
		case "k":
			k = i
		}
	}
	if min(m, n, k) < 0 {
		return nil
	}
	return []int{m, n, batch, k}
}

func parseSize(cells []string, columns []int, separator rune) (Size, error) {
	size := Size{0, 0, 1, 0}
	for i, column := range columns {
		if column < 0 {
			continue
		}
		if column >= len(cells) || cells[column] == "" {
			return nil, fmt.Errorf("%s is missing", sizeColumns[i])
		}
		digits, ok := csvfile.PlainDigits(cells[column], separator)
		n, err := strconv.ParseInt(digits, 10, 64)
		if !ok || err != nil || n < 0 {
			return nil, fmt.Errorf("%s is %q, which is not clearly a whole number", sizeColumns[i], cells[column])
		}
		size[i] = n
	}
	return size, nil
}
