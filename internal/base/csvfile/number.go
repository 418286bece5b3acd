package csvfile

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// ambiguous matches 64.000, which is 64 in one country and 64000 in another.
	ambiguous    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]000$`)
	grouped      = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:[,.]\d{2})*[,.' _\x{a0}\x{202f}\x{2019}]\d{3})+$`)
	zeroDecimals = regexp.MustCompile(`[.,]0{1,2}$|[.,]0{4,}$`)
	scientific   = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?(\d\d?)$`)
	notDigit     = regexp.MustCompile(`\D`)
)

// PlainDigits undoes a spreadsheet's formatting of a whole number: 1,024, 1.024, 1024.00 and 1.024E+03 are all
// 1024. Other text is left for the caller's parser to refuse. ok is false for a number with two readings.
func PlainDigits(cell string, separator rune) (digits string, ok bool) {
	// Where commas separate cells, a comma is never a decimal mark.
	if ambiguous.MatchString(cell) && (separator != ',' || strings.Contains(cell, ".")) {
		return cell, false
	}
	if m := scientific.FindStringSubmatch(cell); m != nil {
		// It must show every digit: 1.02E+03 may be a rounded 1024.
		power, _ := strconv.Atoi(m[3])
		if decimals := m[2]; len(decimals) >= power && strings.Trim(decimals[power:], "0") == "" {
			return m[1] + decimals[:power], true
		}
	}
	cell = zeroDecimals.ReplaceAllString(cell, "")
	if grouped.MatchString(cell) {
		cell = notDigit.ReplaceAllString(cell, "")
	}
	return cell, true
}
