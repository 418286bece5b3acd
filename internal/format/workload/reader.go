package workload

import (
	"strings"

	"gemmtune/internal/base/fault"
)

// reader turns the lines of one file into calls.
type reader struct {
	file         string
	tally        *tally
	source       *source
	memo         *memo
	styles       recordStyles
	blockReaders []blockReader
	// refusal is the limit that ended the reading.
	refusal error

	// waiting is the latest record, until the next line shows whether it was cut.
	waiting waitingRecord
	// width is the length of the line that is being read, and cutWidth that of the latest line that was cut.
	width, cutWidth int

	// held are the lines of a shell command or a YAML entry whose last line has not come yet.
	held        []line
	heldBytes   int
	heldCommand bool

	// sawRecord says that the file is a library's log, and so no sheet of sizes unless it is named as one.
	sawRecord    bool
	namedAsSheet bool
	sheet        sheet
	rows         []row
}

func newReader(path string, t *tally, m *memo) *reader {
	r := &reader{file: path, tally: t, memo: m, source: t.newSource(), namedAsSheet: namedAsSheet(path)}
	r.styles.lines = map[string]int{}
	for _, f := range formats {
		if f.newBlockReader != nil {
			r.blockReaders = append(r.blockReaders, f.newBlockReader(r))
		}
	}
	return r
}

// finish reads what is still held back at the end of the file.
func (r *reader) finish() {
	r.flush()
	r.settle(false)
	r.endSheet()
	for _, blocks := range r.blockReaders {
		blocks.finish()
	}
}

// read takes in every record of a line.
func (r *reader) read(l line) {
	text := strings.TrimRight(l.text, " \t")
	if text == "" {
		return
	}
	at := locate(text)
	r.width = len(l.text)
	if at.format == nil || at.format == &hipBLASLtProfile { // A TunableOp row ends in such an entry.
		r.settle(r.endsWaiting(l))
	}
	if at.format == nil {
		at = guess(text)
	}
	if at.format == nil || isComment(text[:at.start]) {
		if !r.readHeader(l) {
			r.tally.otherLines++
		}
		return
	}
	r.sawRecord = true
	times := repeats(text[:at.start])
	// Nearly every line is a single record that has come before.
	if known := r.memo.get(text[at.start:]); known != nil && l.end != broken {
		r.count(known, l.number, times)
		return
	}
	for at.format != nil {
		rest := text[at.markerEnd:]
		var next match
		if !at.format.greedy {
			next = locate(rest)
		}
		record := line{text[at.start:], l.number, l.end}
		nextTimes := times
		if next.format != nil {
			record.end = interrupted
			record.text, nextTimes = cutNextPrefix(text[at.start:at.markerEnd+next.start], times)
		}
		r.record(at.format, record, times)
		if isComment(record.text) { // the rest of the line is commented out
			return
		}
		text, at, times = rest, next, nextTimes
	}
}

// record takes in one record that stands for times calls.
func (r *reader) record(f *format, l line, times int64) {
	e := r.memo.get(l.text)
	if e == nil || l.end == broken {
		e = &entry{call: f.parse(strings.Clone(l.text)), id: -1}
		if reason := r.damage(e.call, l); reason != "" {
			e.call = call{reason: reason, damaged: true}
		} else if l.end == whole {
			r.memo.put(l.text, e)
		}
	}
	r.count(e, l.number, times)
}

// take takes in a call that is not worth remembering by its text.
func (r *reader) take(c call, number int) { r.count(&entry{call: c, id: -1}, number, 1) }

func (r *reader) count(e *entry, number int, times int64) {
	r.styles.add(&e.call)
	r.settle(false)
	if e.isTail != nil && e.reason == "" {
		r.waiting = waitingRecord{e, number, r.width, times}
		return
	}
	if e.damaged {
		r.cutWidth = r.width
	}
	r.enter(e, number, times)
	for _, c := range e.more {
		r.enter(&entry{call: c, id: -1}, number, times)
	}
}

// enter puts a record in the tally, or in the list of what is skipped.
func (r *reader) enter(e *entry, number int, times int64) {
	if e.damaged {
		r.source.damaged = addCounts(r.source.damaged, times)
	}
	switch {
	case e.pastLimit:
		r.refuse(number, e.reason)
	case e.reason != "":
		r.skip(number, e.reason, e.key)
	case e.job.Calls == 0:
		r.tally.otherLines++
	case times == 0:
		r.skip(number, reasonNoCalls, e.key)
	default:
		if err := r.tally.add(r.source, e, multiplyCounts(e.job.Calls, times)); err != nil {
			r.refuse(number, err.Error())
		}
	}
}

func (r *reader) skip(number int, reason, text string) {
	r.tally.skipped.add(Skipped{r.file, number, reason, 1}, text)
}

func (r *reader) refuse(number int, reason string) {
	if r.refusal == nil {
		r.refusal = fault.Input("%s:%d: %s", r.file, number, reason)
	}
}
