package workload

import (
	"math"
	"strconv"
	"strings"
)

// isComment reports whether a word of text starts a comment. "worker #3" does not.
func isComment(text string) bool {
	for from := 0; ; {
		i := strings.IndexByte(text[from:], '#')
		if i < 0 {
			return false
		}
		i += from
		numbered := i+1 < len(text) && isDigit(text[i+1])
		if (i == 0 || text[i-1] == ' ' || text[i-1] == '\t') && (!numbered || strings.TrimSpace(text[:i]) == "") {
			return true
		}
		from = i + 1
	}
}

// repeats is the count that uniq -c put in the text before a record, or 1. Ranks, times and the line
// numbers of cat -n are not counts.
func repeats(prefix string) int64 {
	times := int64(1)
	if _, after, ranked := strings.Cut(prefix, ":  "); ranked && isRank(prefix) {
		prefix = "  " + after
	}
	for {
		word := strings.TrimLeft(prefix, " \t")
		rest := strings.TrimLeft(word, "0123456789")
		digits, width := word[:len(word)-len(rest)], len(prefix)-len(rest)
		if digits == "" || rest == "" || rest[0] != ' ' && rest[0] != '\t' {
			return times
		}
		aligned := width == 7 || width >= 4 && width > len(digits)
		next := strings.TrimLeft(rest, " \t")
		alone := !strings.ContainsAny(strings.TrimSuffix(next, "- "), " \t")
		if width == 6 && rest[0] == '\t' || isUnixTime(digits) || !aligned && !alone && !isRank(next) {
			return times
		}
		n, _ := strconv.ParseInt(digits, 10, 64) // too large a number gives the largest
		times = multiplyCounts(times, n)
		prefix = rest[1:]
	}
}

// cutNextPrefix takes from the end of a record what leads up to the next one on its line. That one has
// the line's count, unless uniq -c gave it its own before two files were joined.
func cutNextPrefix(text string, times int64) (string, int64) {
	text = strings.TrimSuffix(strings.TrimSuffix(text, "./"), "- ")
	const width = len("      1 ")
	if at := len(text) - width; at > 0 && strings.HasPrefix(text[at:], "  ") && strings.Trim(text[at:], " 0123456789") == "" {
		return text[:at], repeats(text[at:])
	}
	return text, times
}

// isRank reports whether text starts as launchers mark a process: "[rank0]:", "[0] " or "3: ".
func isRank(text string) bool {
	return strings.HasPrefix(text, "[") || strings.HasPrefix(strings.TrimLeft(text, "0123456789"), ": ")
}

// isUnixTime reports whether digits are a time from 2017 to 2033, in seconds or their thousandth parts.
func isUnixTime(digits string) bool {
	return len(digits) >= 10 && len(digits) <= 19 && len(digits)%3 == 1 && digits[0] == '1' && digits[1] >= '5'
}

// addCounts stops at the largest int64.
func addCounts(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// multiplyCounts stops at the largest int64.
func multiplyCounts(a, b int64) int64 {
	if b > 1 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
