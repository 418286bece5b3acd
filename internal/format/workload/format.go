package workload

import (
	"strings"

	"gemmtune/internal/gemm"
)

// format is one way of logging a call. To read another, write a file like trace.go and list it below.
type format struct {
	// find gives the start of the first record in text and the end of what it was known by, or -1 twice.
	find func(text string) (start, known int)
	// parse reads a record, which runs to the next one or to the end of its line.
	parse func(text string) call
	// greedy marks a record that always runs to the end of its line.
	greedy bool
}

var (
	// formats have a name to be known by, anywhere in a line. The commonest are first.
	formats = []*format{&bench, &profile, &trace, &hipBLASLtBench, &hipBLASLtProfile, &ltTrace, &mkl, &tunableOp, &unrecorded}
	// guesses are tried in order on a short line that has none of those names.
	guesses = []*format{&scriptedBench, &profileAlias, &fragment}
)

// layer says which of a run's logs a call is from, since each of them holds every call of the run.
type layer int

const (
	noLayer layer = iota // written by hand or by a script
	benchLayer
	profileLayer
	traceLayer
	ltLayer
	cuBLASLayer
	tunableOpLayer
	numLayers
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
	layer   layer
	// caveat is a note on the format, which is given once.
	caveat string
	// noBeta marks a profile entry of the time before profiles had it.
	noBeta bool
	extent extent
	// style is the order of a command's flags, a byte for each.
	style string
}

// extent is what a record shows by itself about whether its end is missing.
type extent int

const (
	closed   extent = iota // a brace or a shell operator ends it
	full                   // it has all that the library logs, though its last number may lack digits
	short                  // it has less, and in an order that the library does not use
	opening                // it is how a logged record starts, and also what people type
	unclosed               // it stops where nobody would
	stump                  // its last number is too small to be whole
)

// maxRecord is several times the longest record that a library writes on one line.
const maxRecord = 4 << 10

// match is where a record lies in a line.
type match struct {
	format       *format
	start, known int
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
			if start, known := f.find(window); start >= 0 {
				first, window = match{f, from + start, from + known}, window[:start]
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
			if start, known := f.find(text); start >= 0 {
				return match{f, start, known}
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
