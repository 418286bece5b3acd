package workload

import "strings"

// maxEntry bounds a call that is spread over several lines.
const maxEntry = 64 << 10

// gather holds back the lines of a continued shell command or of a YAML entry until the last has come.
func (r *reader) gather(l line) {
	for _, blocks := range r.blockReaders {
		if blocks.read(l) {
			return
		}
	}
	if r.readRow(l) {
		return
	}
	if len(r.held) > 0 {
		last := r.held[len(r.held)-1]
		if r.heldCommand && continued(last.text) || !r.heldCommand && continuesEntry(r.held[0].text, last.text, l.text) {
			r.hold(l)
			if r.heldBytes > maxEntry {
				r.held[len(r.held)-1].end = broken
				r.flush()
			}
			return
		}
		r.flush()
	}
	r.heldCommand = continued(l.text) && !isComment(l.text) &&
		(strings.Contains(strings.ToLower(l.text), "bench") || strings.Contains(l.text, " -f "))
	if r.heldCommand || opensEntry(l.text) {
		r.heldBytes = 0
		r.hold(l)
		return
	}
	r.read(l)
}

func (r *reader) hold(l line) {
	l.text = strings.Clone(l.text)
	r.held = append(r.held, l)
	r.heldBytes += len(l.text) + 1
}

func continued(text string) bool { return strings.HasSuffix(strings.TrimSpace(text), `\`) }

// flush reads the lines that are held back.
func (r *reader) flush() {
	held := r.held
	r.held = r.held[:0]
	if len(held) == 0 {
		return
	}
	var text strings.Builder
	for _, l := range held {
		if r.heldCommand {
			text.WriteString(strings.TrimSuffix(strings.TrimRight(l.text, " \t"), `\`))
			text.WriteByte(' ')
		} else {
			text.WriteString(l.text)
			text.WriteByte('\n')
		}
	}
	joined := line{text.String(), held[0].number, held[len(held)-1].end}
	switch {
	case r.heldCommand:
		if continued(held[len(held)-1].text) {
			joined.end = broken
		}
		r.read(joined)
	case len(held) > 1 && (strings.Contains(joined.text, profileMarker) || strings.Contains(joined.text, matmulMarker)):
		r.sawRecord = true
		r.record(&profile, joined, 1)
	default:
		for _, l := range held {
			r.read(l)
		}
	}
}
