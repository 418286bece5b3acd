package workload

import (
	"regexp"
	"strings"

	"gemmtune/internal/gemm"
)

// tunableOp is a row of PyTorch's TunableOp files. It may end in a hipBLASLt entry for the same call.
var tunableOp = format{find: findTunableOp, parse: parseTunableOp, greedy: true, layer: tunableOpLayer}

var tunableOpLayer = &layer{
	name: "the TunableOp file", lacksBeta: true, lacksLayout: true,
	repeats: []*layer{benchLayer, profileLayer, traceLayer, ltLayer, cuBLASLayer},
}

const (
	tunableOpMarker = "TunableOp_"
	tunableOpCaveat = "a TunableOp file has no call counts, strides, alpha or beta, so each row is one call with beta 0; " +
		"`gemmtune record` sees them all"
)

var (
	// A spreadsheet may have put quotes or another separator between the operator and the signature.
	tunableOpRow       = regexp.MustCompile(`(?i)^([a-z]*)TunableOp_([\w:<>]+)_[ntc]{2}["' ]*[,;\t|]["' ,;\t|]*(\w*)`)
	tunableOpSignature = regexp.MustCompile(`(?i)^([ntc])([ntc])_(\d+)_(\d+)_(\d+)(?:_B_(\d+))?(?:_ld_(\d+)_(\d+)_(\d+))?(?:_rw_\d)?(?:_bias_(\w+))?$`)
	tunableOpType      = regexp.MustCompile(`Float8_[^_]+|[^_]+`)
)

func findTunableOp(text string) (start, markerEnd int) {
	start, markerEnd = marked(tunableOpMarker)(text)
	for start > 0 && isLetter(text[start-1]) {
		start--
	}
	return start, markerEnd
}

func parseTunableOp(text string) call {
	row := tunableOpRow.FindStringSubmatch(text)
	if row == nil {
		return call{} // PyTorch's own messages name operators too
	}
	operator := row[1]
	types := tunableOpType.FindAllString(row[2], -1)
	parts := tunableOpSignature.FindStringSubmatch(row[3])
	if parts == nil || len(types) != 1 && len(types) != 3 || strings.Contains(operator, "Batched") && parts[6] == "" {
		return call{reason: "the TunableOp signature is cut off, or of an unknown form"}
	}
	var a arguments
	for i, arg := range []argument{argTransA, argTransB, argM, argN, argK, argBatch, argLDA, argLDB, argLDC} {
		a.values[arg] = parts[i+1]
	}
	a.setAll([]argument{argAType, argBType, argCType}[:len(types)], types)
	if strings.Contains(operator, "Bias") || parts[10] != "" && parts[10] != "None" {
		a.set(argEpilogue, gemm.EpilogueBias)
	}
	c := a.foreignCall()
	c.layer, c.caveat = tunableOpLayer, tunableOpCaveat
	if len(row[0]) == len(text) && a.has(argLDC) && a.lastIsCut(argLDC) {
		c.extent = cutNumber
	}
	return c
}
