package workload

import "strings"

const (
	reasonCut    = "the last line is cut off; if it is whole, end it with a line break"
	reasonJoined = "the call is broken by other output; give each process its own log file"
)

// recordStyles are how a file's earlier records were written, which shows what a whole one looks like.
type recordStyles struct {
	sawFull bool
	// lines counts the records of each style.
	lines map[string]int
}

const maxStyles = 64

func (s *recordStyles) add(c *call) {
	s.sawFull = s.sawFull || c.extent == full
	if c.style != "" && c.reason == "" && len(s.lines) < maxStyles {
		s.lines[c.style]++
	}
}

// stopsEarly reports whether a call lacks arguments that a whole record of this file would have.
func (s *recordStyles) stopsEarly(c call) bool {
	if c.extent == full || s.lines[c.style] > 0 {
		return false
	}
	longer := 0
	for style, lines := range s.lines {
		if c.style != "" && strings.HasPrefix(style, c.style) {
			longer += lines
		}
	}
	// One or two longer lines prove nothing: people add a flag here and there.
	return c.extent == unclosed || c.extent == sizesOnly && s.sawFull || longer > 2
}

// damage says why a record with no line break after it is not to be trusted, if it is not.
func (r *reader) damage(c call, l line) string {
	if l.end == whole || c.extent == closed {
		return ""
	}
	cut := c.extent == cutNumber || c.extent == full && r.memo.lacksDigits(l.text) || r.styles.stopsEarly(c)
	switch {
	case l.end == interrupted && (cut || c.extent != full):
		return reasonJoined
	case l.end == broken:
		return "the call is cut off before its end"
	case cut:
		return reasonCut
	}
	return ""
}
