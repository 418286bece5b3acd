package workload

import "strings"

// trace is the comma-separated line of ROCBLAS_LAYER=1.
var trace = format{find: findTrace, parse: parseTrace, layers: []*layer{traceLayer}}

var traceLayer = &layer{name: "the rocBLAS trace", repeats: []*layer{benchLayer, profileLayer}}

func findTrace(text string) (start, markerEnd int) {
	for {
		i := strings.Index(text[markerEnd:], "rocblas_")
		if i < 0 {
			return -1, -1
		}
		start = markerEnd + i
		markerEnd = start + len(identifier(text[start:]))
		// A blank follows the comma in prose and in YAML.
		if rest := text[markerEnd:]; len(rest) > 1 && rest[0] == ',' && (isLetter(rest[1]) || isDigit(rest[1])) &&
			!strings.HasSuffix(strings.TrimRight(text[max(0, start-32):start], ": \t\"'"), profileMarker) {
			if strings.HasPrefix(text[start:], "rocblas_internal,") { // it goes on with the name of a back end
				markerEnd += 1 + len(identifier(rest[1:]))
			}
			return start, markerEnd
		}
	}
}

func parseTrace(text string) call {
	fields := traceFields(text)
	name := strings.TrimPrefix(fields[0], "rocblas_")
	verb, _, _ := strings.Cut(name, "_")
	switch verb {
	case "create", "destroy", "set", "get", "query", "start", "stop", "internal", "status", "handle":
		return call{}
	}
	r, isGEMM := gemmNamed(name)
	if !isGEMM {
		return notGEMM(name)
	}
	order := r.order()
	if len(fields) < len(order) {
		return call{reason: "the trace line is cut off before its last argument"}
	}
	var a arguments
	a.setAll(order, fields)
	// Old releases end before the atomics.
	options := []argument{argAtomicsMode}
	if r.extended {
		options = []argument{argAlgo, argSolution, argFlags, argAtomicsMode}
	}
	given := fields[len(order):]
	if len(given) < len(options)-1 {
		return call{reason: "the trace line is cut off before its flags"}
	}
	a.setAll(options[:min(len(options), len(given))], given)
	a.values[argAtomicsMode] = identifier(a.values[argAtomicsMode]) // Other output may follow.
	c := a.rocBLASCall()
	c.layer = traceLayer
	if len(given) < len(options) {
		c.isTail = func(next string) bool { return !strings.Contains(next, " ") && strings.Contains(next, atomicsPrefix) }
	}
	if len(given) == 0 {
		c.extent = full
		if a.lastIsCut(order[len(order)-1]) {
			c.extent = cutNumber
		}
	}
	return c
}

// traceFields splits at the commas that are not inside a complex number.
func traceFields(text string) []string {
	inside := false
	return strings.FieldsFunc(text, func(c rune) bool {
		inside = c == '(' || inside && c != ')'
		return c == ',' && !inside
	})
}
