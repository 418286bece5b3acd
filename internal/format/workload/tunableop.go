package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// tunableOp is a row of PyTorch's TunableOp files, or a result that PYTORCH_TUNABLEOP_VERBOSE prints.
	tunableOp = format{find: findTunableOp, parse: parseTunableOp, greedy: true, layers: []*layer{tunableOpLayer, tunableOpSearchLayer}}

	tunableOpLayer = &layer{
		name: "the TunableOp file", lacksBeta: true, lacksLayout: true,
		repeats: []*layer{benchLayer, profileLayer, traceLayer, ltLayer, cuBLASLayer},
	}
	// tunableOpSearchLayer has the messages that start a search, whose result is printed too.
	tunableOpSearchLayer = &layer{
		name: "TunableOp's search", lacksBeta: true, lacksLayout: true,
		repeats: append([]*layer{tunableOpLayer}, tunableOpLayer.repeats...),
	}
)

const (
	tunableOpMarker = "TunableOp_"
	tunableOpCaveat = "a TunableOp file has no call counts, strides, alpha or beta, so each row is one call with beta 0; " +
		"`gemmtune record` sees them all"
	blasParamsCaveat = "a TunableOp file has no call counts, so each row is one call; `gemmtune record` counts them"
	blasParamsLabel  = "BLAS_PARAMS: - "
)

var (
	// A spreadsheet may have put quotes or another separator between the operator and the signature. A message has a bracket.
	tunableOpRow       = regexp.MustCompile(`(?i)^([a-z]*)TunableOp_([\w:<>]+)_[ntc]{2}(\(|["' ]*[,;\t|]["' ,;\t|]*)(\w*)`)
	tunableOpSignature = regexp.MustCompile(`(?i)^([ntc])([ntc])_(\d+)_(\d+)_(\d+)(?:_B_(\d+))?(?:_ld_(\d+)_(\d+)_(\d+))?(?:_rw_(\d))?(?:_bias_(\w+))?$`)
	tunableOpType      = regexp.MustCompile(`Float8_[^_]+|[^_]+`)
	// blasParam is a key and its value, which for a complex scalar has a separator inside.
	blasParam = regexp.MustCompile(`(\w+): +(\([^)]*\)|[\w.+-]+)`)
)

var tunableOperators = []string{"gemm", "gemmandbias", "gemmstridedbatched", "scaledgemm"}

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
	operator, signature, rest := strings.ToLower(row[1]), row[4], text[len(row[0]):]
	if !slices.Contains(tunableOperators, operator) {
		return call{reason: fmt.Sprintf("the TunableOp operator %.40q is cut off, or is not tuned", row[1])}
	}
	layer := tunableOpLayer
	if row[3] == "(" {
		switch {
		case strings.HasPrefix(rest, ") out of "):
			layer = tunableOpSearchLayer
		case !strings.HasPrefix(rest, ")"):
			signature = ""
		case !strings.HasPrefix(rest, ") ->"):
			return call{} // a step of the search
		}
	}
	types := tunableOpType.FindAllString(row[2], -1)
	parts := tunableOpSignature.FindStringSubmatch(signature)
	if parts == nil || len(types) != 1 && len(types) != 3 || operator == "gemmstridedbatched" && parts[6] == "" {
		return call{reason: "the TunableOp signature is cut off, or of an unknown form"}
	}
	var a arguments
	for i, arg := range []argument{argTransA, argTransB, argM, argN, argK, argBatch, argLDA, argLDB, argLDC} {
		a.values[arg] = parts[i+1]
	}
	a.setAll([]argument{argAType, argBType, argCType}[:len(types)], types)
	rowWise, biasType := parts[10], parts[11]
	if operator == "gemmandbias" || isOn(biasType) {
		a.values[argBias], a.values[argBiasType] = "true", biasType
	}
	if isOn(rowWise) {
		a.fail("the call has a scale for each row, and such calls are not tuned")
	} else if operator == "scaledgemm" {
		a.setAll([]argument{argScaleA, argScaleB}, []string{"1", "1"})
	}
	hasParams := a.readBLASParams(rest)
	c := a.foreignCall()
	c.layer, c.caveat = layer, tunableOpCaveat
	if hasParams {
		c.caveat = blasParamsCaveat
	}
	if !hasParams {
		c.isTail = func(next string) bool { return continuesTunableOp(signature, rest, next) }
	}
	if rest == "" && a.has(argLDC) && a.lastIsCut(argLDC) {
		c.extent = cutNumber
	}
	return c
}

// continuesTunableOp reports whether a line has the end of a row's signature, or the BLAS_PARAMS that the row lacks.
func continuesTunableOp(signature, rest, next string) bool {
	if strings.Contains(next, blasParamsLabel) {
		return true
	}
	end, _, _ := strings.Cut(next, ",")
	return rest == "" && end != "" && tunableOpSignature.MatchString(signature+end)
}

// addPyTorchBias turns on the bias of an entry that was taken out of a TunableOp row. PyTorch has no key for it, but only a
// call with one has an activation, or scales and a bias type.
func (a *arguments) addPyTorchBias(entry string) {
	if strings.Contains(entry, " activation: ") || a.values[argScaleA] == "f32_r" && a.has(argBiasType) {
		a.assume("true", argBias)
	}
}

// readBLASParams takes what the signature lacks from the entry that PYTORCH_TUNABLEOP_BLAS_LOG=1 adds to a row, and reports
// whether there is one. The entry's types are not taken: it calls complex ones real.
func (a *arguments) readBLASParams(rest string) bool {
	before, entry, opened := strings.Cut(rest, "{")
	entry, _, closed := strings.Cut(entry, "}")
	lastCell := before[strings.LastIndexAny(before, ",;\t")+1:]
	inLabel := lastCell != "" && strings.Index(blasParamsLabel, lastCell) == 0
	if !closed && (opened || inLabel) {
		a.fail("the row is cut off in its BLAS_PARAMS")
	}
	params := map[string]string{}
	for _, pair := range blasParam.FindAllStringSubmatch(entry, -1) {
		params[pair[1]] = pair[2]
	}
	for _, key := range []string{"alpha", "beta", "stride_a", "stride_b", "stride_c", "stride_d", "activation", "compute_type"} {
		if value := params[key]; value != "" {
			a.set(argumentNamed(key), value)
		}
	}
	if params["c_type"] != params["a_type"] { // A batch may have a wider result than its operator's name says.
		a.assume(params["c_type"], argCType)
	}
	return opened
}
