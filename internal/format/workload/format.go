package workload

import (
	"strings"

	"gemmtune/internal/gemm"
)

// format is one way of logging a call. To read another, write a file like mkl.go and list it below.
type format struct {
	// find gives the start of the first record in text and the end of its marker, or -1 twice.
	find func(text string) (start, markerEnd int)
	// parse reads a record, which runs to the next one or to the end of its line.
	parse func(text string) call
	// greedy marks a record that always runs to the end of its line.
	greedy bool
	// newBlockReader stands in for find and parse where a record is a block of lines.
	newBlockReader func(*reader) blockReader
	// layers are set where the calls may repeat those of another log.
	layers []*layer
}

// blockReader reads one file's records of several lines.
type blockReader interface {
	// read reports whether the line is of a block.
	read(line) bool
	// finish is called at the end of the file.
	finish()
}

var (
	// formats have a marker, anywhere in a line. The commonest are first.
	formats = []*format{
		&bench,
		&profile,
		&trace,
		&hipBLASLtBench,
		&hipBLASLtProfile,
		&ltTrace,
		&cuBLAS,
		&mkl,
		&tunableOp,
		&routineCommand,
		&unrecorded,
	}
	// guesses are tried in order on a short line that has none of those markers.
	guesses = []*format{&scriptedBench, &profileAlias, &fragment, &otherLibrary}
)

// call is what a record says. The zero value is a record that turned out not to be a BLAS call.
type call struct {
	job gemm.Job
	// reason says why there is no job.
	reason string
	// pastLimit makes the reason an error.
	pastLimit bool
	// damaged marks a call that the program did make, but whose record is not whole.
	damaged bool
	// layer is nil for a call that was written by hand or by a script.
	layer *layer
	// caveat is a note on the format, which is given once.
	caveat string
	// noBeta marks a profile entry of an old rocBLAS, which logged no beta.
	noBeta bool
	extent extent
	// style is the order of a command's flags, a byte for each.
	style string
	// isTail reports whether the next line is the rest of the record. It is nil where the record shows its own end.
	isTail func(next string) bool
	// more are the further problems of a record that has several.
	more []call
}

// extent is what a record shows by itself about whether its end is missing.
type extent int

const (
	closed    extent = iota // a brace or a shell operator ends it
	full                    // it has all that the library logs, though its last number may lack digits
	short                   // it has less, and in an order that the library does not use
	sizesOnly               // it ends with the sizes, as a typed command may, and a logged one that was cut
	unclosed                // it follows the library's order and stops midway
	cutNumber               // its last number is too small to be whole
)

// maxRecord is several times the longest record that a library writes on one line.
const maxRecord = 4 << 10

// match is where a record lies in a line.
type match struct {
	format           *format
	start, markerEnd int
}

// locate finds the first record. It looks through overlapping windows so that the time for a line with
// many records stays linear.
func locate(text string) match {
	for from := 0; ; from += maxRecord {
		var first match
		window := text[from:min(from+2*maxRecord, len(text))]
		for _, f := range formats {
			if window == "" {
				break
			}
			if f.find == nil {
				continue
			}
			if start, markerEnd := f.find(window); start >= 0 {
				first = match{f, from + start, from + markerEnd}
				window = window[:start]
			}
		}
		if first.format != nil || from+2*maxRecord >= len(text) {
			return first
		}
	}
}

func guess(text string) match {
	if len(text) <= maxRecord {
		for _, f := range guesses {
			if start, markerEnd := f.find(text); start >= 0 {
				return match{f, start, markerEnd}
			}
		}
	}
	return match{}
}

// marked finds records that start with a fixed text.
func marked(marker string) func(string) (int, int) {
	return func(text string) (int, int) {
		if i := strings.Index(text, marker); i >= 0 {
			return i, i + len(marker)
		}
		return -1, -1
	}
}

// identifier is the run of letters, digits and underscores that text starts with.
func identifier(text string) string {
	for i := range len(text) {
		if c := text[i]; c != '_' && !isDigit(c) && !isLetter(c) {
			return text[:i]
		}
	}
	return text
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
