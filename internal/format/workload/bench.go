package workload

import (
	"slices"
	"strings"
)

// bench is a rocblas-bench command, which ROCBLAS_LAYER=2 writes for every call.
var bench = format{find: findBench, parse: parseBench}

// scriptedBench is the same with the program under another name, such as ${bench}.
var scriptedBench = format{find: findScriptedBench, parse: parseBench}

const benchProgram = "rocblas-bench"

func findBench(text string) (start, markerEnd int) { return findCommand(text, benchProgram) }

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

func parseBench(text string) call {
	cmd, err := readCommand(text, benchProgram)
	if err != nil {
		return call{reason: reasonQuote}
	}
	if len(cmd.order) == 0 || !cmd.has(argFunction) && !cmd.has(argM) && cmd.reason == "" {
		return call{} // such as rocblas-bench --yaml FILE
	}
	r, isGEMM := gemmNamed(cmd.values[argFunction])
	c := cmd.rocBLASCall()
	c.job.RecordedSeconds, c.job.RecordedThreads = readComments(text)
	if !cmd.has(argIters) && !cmd.has(argCallCount) {
		c.layer = benchLayer
	}
	if !isGEMM {
		return c
	}
	logged := slices.DeleteFunc(r.order(), func(arg argument) bool { return arg == argUnknown })
	if !r.extended {
		logged = slices.Insert(logged, 1, argPrecision)
	}
	return cmd.checkEnd(c, logged)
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
