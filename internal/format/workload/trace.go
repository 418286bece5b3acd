package workload

import (
	"strings"
)

// trace is the comma-separated line of ROCBLAS_LAYER=1.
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
	fields := traceFields(text)
	name := strings.TrimPrefix(fields[0], "rocblas_")
	switch verb, _, _ := strings.Cut(name, "_"); verb {
	case "create", "destroy", "set", "get", "query", "start", "stop", "internal", "status", "handle":
		return call{}
	}
	r, isGEMM := gemmNamed(name)
	if !isGEMM {
		return notGEMM(name)
	}
	order := traceOrder(r)
	if len(fields) < len(order) {
		return call{reason: "the trace line is cut off before its last argument"}
	}
	var a arguments
	a.setAll(order, fields)
	for whole, imaginary := range map[argument]argument{argAlpha: argAlphaImag, argBeta: argBetaImag} {
		a.values[whole], a.values[imaginary], _ = strings.Cut(strings.Trim(a.values[whole], "()"), ",")
	}
	c := a.call()
	if c.layer = traceLayer; len(fields) == len(order) {
		if c.extent = full; a.lastIsStump(order[len(order)-1]) {
			c.extent = stump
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

// traceOrder lists a function's fields as far as they matter. Addresses are argUnknown.
func traceOrder(r routine) []argument {
	order := append(make([]argument, 0, numArguments), argFunction, argTransA, argTransB, argM, argN, argK, argAlpha)
	add := func(when bool, arg argument) {
		if when {
			order = append(order, arg)
		}
	}
	matrix := func(dtype, ld, stride argument) {
		add(true, argUnknown)
		add(r.extended, dtype)
		add(true, ld)
		add(r.strided, stride)
	}
	matrix(argAType, argLDA, argStrideA)
	matrix(argBType, argLDB, argStrideB)
	add(true, argBeta)
	matrix(argCType, argLDC, argStrideC)
	if r.extended {
		matrix(argDType, argLDD, argStrideD)
	}
	add(r.batched(), argBatch)
	add(r.extended, argComputeType)
	return order
}
