package workload

import (
	"strconv"
	"strings"
)

// trace is the comma-separated line of ROCBLAS_LAYER=1. Only its shape is read, to see whether another
// layer has the call.
var trace = format{find: findTrace, parse: parseTrace}

func findTrace(text string) (start, known int) {
	for {
		i := strings.Index(text[known:], "rocblas_")
		if i < 0 {
			return -1, -1
		}
		start = known + i
		known = start + len(identifier(text[start:]))
		// A blank follows the comma in prose and in YAML.
		if rest := text[known:]; len(rest) > 1 && rest[0] == ',' && (isLetter(rest[1]) || isDigit(rest[1])) &&
			!strings.HasSuffix(strings.TrimRight(text[max(0, start-32):start], ": \t\"'"), profileMarker) {
			if strings.HasPrefix(text[start:], "rocblas_internal,") { // it goes on with the name of a back end
				known += 1 + len(identifier(rest[1:]))
			}
			return start, known
		}
	}
}

func parseTrace(text string) call {
	fields := strings.SplitN(text, ",", 7)
	name := strings.TrimPrefix(fields[0], "rocblas_")
	switch verb, _, _ := strings.Cut(name, "_"); verb {
	case "create", "destroy", "set", "get", "query", "start", "stop", "internal", "status", "handle":
		return call{}
	}
	if _, isGEMM := gemmNamed(name); !isGEMM {
		return notGEMM(name)
	}
	c := call{reason: "a rocBLAS trace line is not read; record with ROCBLAS_LAYER=2 or 4"}
	if len(fields) == 7 {
		size := func(field string) int64 {
			n, _ := strconv.ParseInt(field, 10, 64) // 0 matches no problem
			return n
		}
		c.layer, c.shape = traceLayer, shape{fields[1] != "N", fields[2] != "N", size(fields[3]), size(fields[4]), size(fields[5])}
	}
	return c
}
