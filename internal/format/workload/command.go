package workload

import (
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/shell"
)

const reasonQuote = "the command has an unmatched quote"

// findCommand finds a program's name with a flag after it.
func findCommand(text, program string) (start, markerEnd int) {
	for {
		i := strings.Index(text[markerEnd:], program)
		if i < 0 {
			return -1, -1
		}
		start = markerEnd + i
		markerEnd = start + len(program)
		rest := strings.TrimPrefix(text[markerEnd:], ".exe")
		if flags := strings.TrimLeft(rest, "\"' \t"); flags != rest && (strings.HasPrefix(flags, "-") || strings.HasPrefix(flags, "$")) {
			return start, markerEnd
		}
	}
}

// isFlag tells a flag from a value, which may be -1 or -inf.
func isFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && (word[1] == '-' || len(word) == 2 && isLetter(word[1]))
}

// shellWords splits the first command in text; ended says that an operator or a comment follows it.
func shellWords(text, program string) (words []string, ended bool, err error) {
	// A log that is kept as JSON strings, as Docker's is, spells the line break out.
	text, _, ended = strings.Cut(text, `\n"`)
	if i := strings.IndexAny(text, ";|&<>#`"); i >= 0 {
		text, ended = text[:i], true
	}
	if strings.HasPrefix(text, program) { // the quote that may close its path opened before the record
		text = program + strings.TrimLeft(strings.TrimPrefix(text[len(program):], ".exe"), `"'`)
	}
	if !strings.ContainsAny(text, `"'\`) {
		return strings.Fields(text), ended, nil
	}
	words, err = shell.Split(text)
	return slices.DeleteFunc(words, func(w string) bool { return w == "" }), ended, err
}

// command is a line for rocblas-bench or hipblaslt-bench.
type command struct {
	arguments
	// order has the arguments as they came.
	order    []argument
	lastWord string
	// ended says that an operator or a comment follows, stray that a word belongs to no flag, and valueLast that the
	// last word is a value that was read.
	ended, stray, valueLast bool
}

func readCommand(text, program string) (*command, error) {
	words, ended, err := shellWords(text, program)
	c := &command{order: make([]argument, 0, numArguments), ended: ended}
	for i := 0; i < len(words); i++ {
		c.valueLast, c.lastWord = false, words[i]
		if !isFlag(words[i]) {
			c.stray = c.stray || i > 0 && words[i][0] != '$'
			continue
		}
		name, value, attached := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		arg := argumentNamed(name)
		if !attached && i+1 < len(words) && !isFlag(words[i+1]) {
			i++
			value, c.lastWord = words[i], words[i]
		} else if !attached && arg.isSwitch() {
			value = "true"
		}
		c.setNamed(arg, name, value)
		c.valueLast = arg != argUnknown
		if c.valueLast && arg != argAlphaImag && arg != argBetaImag {
			c.order = append(c.order, arg)
		}
	}
	return c, err
}

// checkEnd adds to a call what the command shows about its own end. logged has the arguments that the library always logs,
// in its order, or is nil for a command that was typed.
func (c *command) checkEnd(result call, logged []argument) call {
	if c.ended {
		return result
	}
	extent, missing := c.extentIn(logged)
	// Nobody types a command in the library's order and then leaves out these.
	needed := slices.Contains(missing, argCType) || slices.Contains(missing, argBatch)
	switch {
	case c.stray && extent == unclosed:
		return call{reason: reasonJoined, damaged: true}
	case extent == unclosed && needed, c.endsInsideFlag():
		return call{reason: reasonShort, damaged: true}
	case extent == full && c.valueLast && c.lastIsCut(c.order[len(c.order)-1]):
		extent = cutNumber
	}
	style, lastWord := styleOf(c.order), c.lastWord
	result.extent, result.style = extent, style
	result.isTail = func(next string) bool { return continuesCommand(style, lastWord, next) }
	result.damaged = result.reason != "" && extent != full
	return result
}

// extentIn compares the order of the command's flags with the library's. Where it stops midway, the rest is missing.
func (c *command) extentIn(logged []argument) (_ extent, missing []argument) {
	given := slices.DeleteFunc(slices.Clone(c.order), argument.isOption)
	k := slices.Index(logged, argK)
	switch {
	case logged == nil:
		return short, nil
	case !slices.ContainsFunc(logged, func(arg argument) bool { return !slices.Contains(given, arg) }):
		return full, nil
	case len(given) >= len(logged) || !slices.Equal(given, logged[:len(given)]):
		return short, nil
	case len(given) == k+1 || len(given) == k+2 && given[k+1] == argAlpha:
		return sizesOnly, nil
	}
	return unclosed, logged[len(given):]
}

// endsInsideFlag reports whether the last word is the start of a flag's name.
func (c *command) endsInsideFlag() bool {
	start, isLong := strings.CutPrefix(c.lastWord, "--")
	if !isLong || argumentNamed(start) != argUnknown {
		return c.lastWord == "-"
	}
	return slices.ContainsFunc(spellings[:], func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, start) })
	})
}

// styleOf leaves out the counts, which a line may have or lack without being another problem.
func styleOf(order []argument) string {
	style := make([]byte, 0, numArguments)
	for _, arg := range order {
		if arg != argIters && arg != argCallCount {
			style = append(style, byte(arg))
		}
	}
	return string(style)
}

// continuesCommand reports whether a line is the rest of a command with the given style and last word: flags that the
// command lacks, after the end of a word that was cut.
func continuesCommand(style, lastWord, next string) bool {
	if !strings.Contains(next, "-") {
		return false
	}
	words := strings.Fields(next)
	if isRank(next) {
		words = words[1:]
	}
	lead := slices.IndexFunc(words, isFlag)
	if lead < 0 || lead > 2 || lead == 2 && !isFlag(lastWord) {
		return false
	}
	known := 0
	for i := lead; i < len(words); i++ {
		if !isFlag(words[i]) {
			if !isFlag(words[i-1]) {
				return false
			}
			continue
		}
		arg := argumentNamed(strings.TrimLeft(words[i], "-"))
		if strings.IndexByte(style, byte(arg)) >= 0 { // It is the tail of another process's line.
			return false
		}
		if arg != argUnknown {
			known++
		}
	}
	_, notNumber := strconv.ParseFloat(lastWord+words[0], 64)
	return known > 1 || known == 1 && (lead == 0 || isFlag(lastWord) || notNumber == nil)
}
