package workload

import "strings"

const (
	reasonCut    = "the last line is cut off; if it is whole, end it with a line break"
	reasonJoined = "the call is broken by other output; give each process its own log file"
)

// habits are how a file's earlier records were written, which shows what a whole one looks like.
type habits struct {
	sawFull bool
	styles  map[string]int
}

const maxStyles = 64

func (h *habits) learn(c *call) {
	h.sawFull = h.sawFull || c.extent == full
	if h.styles == nil {
		h.styles = map[string]int{}
	}
	if c.style != "" && c.reason == "" && len(h.styles) < maxStyles {
		h.styles[c.style]++
	}
}

// stopsEarly reports whether a call lacks arguments that a whole record of this file would have.
func (h *habits) stopsEarly(c call) bool {
	if c.extent == full || h.styles[c.style] > 0 {
		return false
	}
	longer := 0
	for style, lines := range h.styles {
		if c.style != "" && strings.HasPrefix(style, c.style) {
			longer += lines
		}
	}
	// One or two longer lines are no habit: people add a flag here and there.
	return c.extent == unclosed || c.extent == opening && h.sawFull || longer > 2
}

// damage says why a record with no line break after it is not to be trusted, if it is not.
func (r *reader) damage(c call, l line) string {
	if l.end == whole || c.extent == closed {
		return ""
	}
	cut := c.extent == stump || c.extent == full && r.memo.lacksDigits(l.text) || r.habits.stopsEarly(c)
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
