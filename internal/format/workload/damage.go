package workload

import "strings"

const (
	reasonCut    = "the last line is cut off; if it is whole, end it with a line break"
	reasonShort  = "the line stops partway through the call; if it was wrapped, join its parts"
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

// waitingRecord is a call that is not counted yet. Its entry is nil where there is none.
type waitingRecord struct {
	*entry
	number, width int
	times         int64
}

// endsWaiting reports whether a line is the rest of the line above, as after a terminal has
// wrapped that.
func (r *reader) endsWaiting(l line) bool {
	w := r.waiting
	if w.entry == nil || l.number > w.number+1 {
		return false
	}
	// Programs print bare numbers too, so the last digits of a call need another sign.
	if text := strings.TrimSpace(l.text); !notNumber(text) && (w.extent == cutNumber || w.width == r.cutWidth) {
		return true
	}
	return w.isTail(l.text)
}

// settle counts the waiting record, or lists it as cut. Its missing arguments must not be taken for omitted ones.
func (r *reader) settle(tailFollows bool) {
	w := r.waiting
	if w.entry == nil {
		return
	}
	r.waiting.entry = nil
	if tailFollows || w.extent == unclosed && r.styles.sawFull || w.extent == sizesOnly && w.width == r.cutWidth {
		w.entry = &entry{call: call{reason: reasonShort, damaged: true}}
		r.cutWidth = w.width
	}
	r.enter(w.entry, w.number, w.times)
}
