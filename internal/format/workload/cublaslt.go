package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// ltTrace is the line that CUBLASLT_LOG_LEVEL=2 writes for every call, and hipBLASLt's copy of it. Higher levels add
// [Api] lines that repeat it.
var ltTrace = format{find: marked(ltMarker), parse: parseLt, layers: []*layer{ltLayer}}

var ltLayer = &layer{name: "the hipBLASLt trace", repeats: []*layer{benchLayer, profileLayer}}

const (
	ltMarker        = "][Trace]["
	hipBLASLtMatmul = "rocblaslt_matmul"
)

// ltFields are the pairs of a line, with keys in lower case. Those inside a descriptor are such as "adesc.rows".
type ltFields map[string]string

func splitLt(text string) ltFields {
	fields, within := ltFields{}, ""
	for word := range strings.FieldsSeq(text) {
		if name, rest, opens := strings.Cut(word, "=["); opens {
			within, word = name+".", rest
		}
		word, closes := strings.CutSuffix(word, "]")
		if key, value, isPair := strings.Cut(word, "="); isPair {
			fields[strings.ToLower(within+key)] = value
		}
		if closes {
			fields[strings.ToLower(within)] = "closed"
			within = ""
		}
	}
	return fields
}

// ltMatrix is a descriptor. One in row order is held as its transpose in column order.
type ltMatrix struct {
	dtype, rows, cols, ld, stride, batch string
	rowOrder                             bool
}

func (f ltFields) matrix(a *arguments, name string) ltMatrix {
	get := func(key string) string { return f[name+"desc."+key] }
	x := ltMatrix{dtype: get("type"), rows: get("rows"), cols: get("cols"), ld: get("ld"),
		stride: cmp.Or(get("stridedbatchoffset"), get("batch_stride"), "0"), batch: cmp.Or(get("batchcount"), get("batch_count"), "1")}
	switch order := strings.TrimPrefix(get("order"), "ORDER_"); order {
	case "", "COL":
	case "ROW":
		x.rows, x.cols = x.cols, x.rows
		x.rowOrder = true
	default:
		a.fail("a matrix has the order %.40q, and such calls are not tuned", order)
	}
	return x
}

// op is how an operand, as it lies in column order, enters the product that gives d in column order.
func (f ltFields) op(a *arguments, name string, x, d ltMatrix) string {
	op := strings.TrimPrefix(cmp.Or(f["computedesc.trans"+name], "N"), "OP_")
	switch {
	case x.rowOrder == d.rowOrder:
		return op
	case op == "N":
		return "T"
	case op != "T":
		a.fail("a conjugate in another order than the result is not tuned")
	}
	return "N"
}

func parseLt(text string) call {
	name, rest, _ := strings.Cut(text[len(ltMarker):], "]")
	switch {
	case !strings.HasSuffix(strings.ToLower(name), "matmul"):
		return call{}
	case name != hipBLASLtMatmul && !strings.HasPrefix(name, "cublasLt"):
		return call{reason: fmt.Sprintf("%.60s is a form of GEMM that is not tuned", name)}
	}
	f := splitLt(rest)
	if f["computedesc."] == "" || f["beta"] == "" {
		return call{reason: "the matmul line is cut off before its beta"}
	}
	var a arguments
	x, y, c, d := f.matrix(&a, "a"), f.matrix(&a, "b"), f.matrix(&a, "c"), f.matrix(&a, "d")
	if c.rows == "" {
		c = d
	} else if d.rows == "" {
		d = c
	}
	opX, opY := f.op(&a, "a", x, d), f.op(&a, "b", y, d)
	if d.rowOrder {
		x, y, opX, opY = y, x, opY, opX
	}
	depth := x.rows
	if opX == "N" {
		depth = x.cols
	}
	a.setAll([]argument{argTransA, argTransB, argM, argN, argK, argBatch, argComputeType},
		[]string{opX, opY, d.rows, d.cols, depth, d.batch, f["computedesc.computetype"]})
	for i, m := range []ltMatrix{x, y, c, d} {
		a.setAll([]argument{argAType + argument(i), argLDA + argument(i), argStrideA + argument(i)}, []string{m.dtype, m.ld, m.stride})
	}
	ltName := cmp.Or(strings.TrimPrefix(f["computedesc.epilogue"], "EPILOGUE_"), "DEFAULT")
	epilogue, known := gemm.FindEpilogue(func(e gemm.EpilogueInfo) bool { return e.LtName == ltName })
	if d.rowOrder && epilogue.Bias || c.rowOrder != d.rowOrder {
		a.fail("row order with a bias, or for one of C and D alone, is not tuned")
	} else if !known {
		a.fail("the epilogue is %.40q, and only %s are tuned", ltName, epilogueNames)
	}
	a.values[argEpilogue] = epilogue.Name
	f.readAttributes(&a, d.rowOrder)
	// A scalar on the device is shown as a question mark.
	a.values[argAlpha], a.values[argBeta] = strings.Trim(f["alpha"], "?"), strings.Trim(f["beta"], "?")
	result := a.foreignCall()
	result.layer = ltLayer
	if name == hipBLASLtMatmul {
		result.job.Callers = gemm.ViaHipBLASLt
	}
	if !a.has(argBeta) {
		result.caveat = scalarsUnknown("a cuBLASLt line")
	}
	if strings.HasSuffix(rest, "beta="+f["beta"]) {
		result.isTail = func(next string) bool { return strings.Contains(next, " stream=") }
	}
	return result
}

// ltHarmless are the attributes that parseLt reads itself, and those that leave the problem as it is.
var ltHarmless = strings.Fields("type rows cols ld order batchcount batch_count stridedbatchoffset batch_stride " +
	"computetype scaletype transa transb epilogue biaspointer smcounttarget " +
	"epilogueauxld epilogueauxbatchstride epilogueauxdatatype")

// readAttributes reads what else the descriptors hold. cuBLASLt prints only what differs from the default, so an
// attribute that is not known here is taken to change the problem.
func (f ltFields) readAttributes(a *arguments, swapped bool) {
	if f["alphavector"] != "" {
		a.setNamed(argAlphaVector, "alphaVector", "true")
	}
	scales := map[byte]argument{'a': argScaleA, 'b': argScaleB, 'c': argScaleC, 'd': argScaleD}
	if swapped {
		scales['a'], scales['b'] = argScaleB, argScaleA
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		_, name, _ := strings.Cut(key, "desc.")
		value := strings.ToLower(f[key])
		switch {
		case name == "" || slices.Contains(ltHarmless, name):
		case name == "biastype" || name == "biasdatatype":
			a.values[argBiasType] = cudaTypeName(value)
		case slices.Contains([]string{"0", "0x0", "(nil)", "op_n", "pointer_mode_host", "pointer_mode_device"}, value):
		case name[1:] == "scalepointer" && scales[name[0]] != argUnknown:
			a.set(scales[name[0]], "scalar")
		case name[1:] == "scalemode" && strings.HasPrefix(value, "scalar"):
		case name[1:] == "scalemode":
			a.fail("the scale mode of %s is %.40q, and calls with a scale for each row or block are not tuned", strings.ToUpper(name[:1]), f[key])
		default:
			a.fail("the attribute %.40s is %.40q, and such calls are not tuned", name, f[key])
		}
	}
}

// cudaTypeName turns the number of a cudaDataType, which some releases print, into a name.
func cudaTypeName(value string) string {
	for _, t := range gemm.Types() {
		if value == strconv.Itoa(t.CUDAType) {
			return string(t.Type)
		}
	}
	return value
}
