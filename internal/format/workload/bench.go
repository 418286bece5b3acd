package workload

import (
	"slices"
	"strings"

	"gemmtune/internal/base/shell"
)

// bench is a rocblas-bench command, which ROCBLAS_LAYER=2 writes for every call.
var bench = format{find: findBench, parse: parseBench}

// scriptedBench is the same with the program under another name, such as ${bench}.
var scriptedBench = format{find: findScriptedBench, parse: parseBench}

const benchProgram = "rocblas-bench"

const reasonQuote = "the command has an unmatched quote"

func findBench(text string) (start, markerEnd int) { return findCommand(text, benchProgram) }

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

func findScriptedBench(text string) (start, markerEnd int) {
	if !strings.Contains(text, "-f") {
		return -1, -1
	}
	words := strings.Fields(text)
	f := slices.IndexFunc(words, func(w string) bool { return w == "-f" || w == "--function" })
	if f < 0 || f+1 == len(words) {
		return -1, -1
	}
	name := strings.Trim(words[f+1], `"'`)
	_, isGEMM := gemmNamed(name)
	named := slices.ContainsFunc(words[:f], func(w string) bool { return strings.Contains(strings.ToLower(w), "bench") })
	sized := slices.Contains(words, "-n") || slices.Contains(words, "--sizen")
	if !isGEMM && (!named || !sized || identifier(name) != name) || !named && !sized {
		return -1, -1
	}
	first := slices.IndexFunc(words, isFlag)
	for _, w := range words[:first+1] {
		start = markerEnd + strings.Index(text[markerEnd:], w)
		markerEnd = start + len(w)
	}
	return start, markerEnd
}

// isFlag tells a flag from a value, which may be -1 or -inf.
func isFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && (word[1] == '-' || len(word) == 2 && isLetter(word[1]))
}

func parseBench(text string) call {
	words, ended, err := shellWords(text, benchProgram)
	if err != nil {
		return call{reason: reasonQuote}
	}
	var a arguments
	order := make([]argument, 0, numArguments)
	stray, valueLast := false, false
	for i := 0; i < len(words); i++ {
		valueLast = false
		if !isFlag(words[i]) {
			stray = stray || i > 0 && words[i][0] != '$'
			continue
		}
		name, value, attached := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if !attached && i+1 < len(words) && !isFlag(words[i+1]) {
			i++
			value = words[i]
		}
		arg := argumentNamed(name)
		a.set(arg, value)
		valueLast = arg != argUnknown
		if valueLast && arg != argAlphaImag && arg != argBetaImag {
			order = append(order, arg)
		}
	}
	if len(order) == 0 || !a.has(argFunction) && !a.has(argM) && a.reason == "" {
		return call{} // such as rocblas-bench --yaml FILE
	}
	c := a.call()
	c.job.RecordedSeconds, c.job.RecordedThreads = readComments(text)
	if !a.has(argIters) && !a.has(argCallCount) {
		c.layer = benchLayer
	}
	if r, isGEMM := gemmNamed(a.values[argFunction]); isGEMM && !ended {
		c.extent = benchExtent(r, order)
		c.style = styleOf(order)
		if c.extent == full && valueLast && a.lastIsCut(order[len(order)-1]) {
			c.extent = cutNumber
		}
		if stray && c.extent == unclosed {
			return call{reason: reasonJoined, damaged: true}
		}
		c.damaged = c.reason != "" && c.extent != full
	}
	return c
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

// benchExtent compares the order of a command's flags with the order that rocBLAS logs them in.
func benchExtent(r routine, order []argument) extent {
	logged := slices.DeleteFunc(r.order(), func(arg argument) bool { return arg == argUnknown })
	if !r.extended {
		logged = slices.Insert(logged, 1, argPrecision)
	}
	alpha := slices.Index(logged, argAlpha)
	switch {
	case !slices.ContainsFunc(logged, func(arg argument) bool { return !slices.Contains(order, arg) }):
		return full
	case len(order) >= len(logged) || !slices.Equal(order, logged[:len(order)]):
		return short
	case len(order) == alpha || len(order) == alpha+1:
		return sizesOnly
	}
	return unclosed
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

// fragment is the rest of a record whose start is on another line.
var fragment = format{
	find: func(text string) (int, int) {
		for _, marker := range []string{" --ldc ", "call_count: "} {
			if i := strings.Index(text, marker); i >= 0 && i+len(marker) < len(text) && isDigit(text[i+len(marker)]) {
				return i, i + len(marker)
			}
		}
		return -1, -1
	},
	parse: func(string) call { return call{reason: "part of a call whose start is missing"} },
}
