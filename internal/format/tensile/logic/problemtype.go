package logic

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// ProblemType is a file's problem type after Tensile's defaults. Equal types compare equal, however old
// the files that spell them.
type ProblemType struct {
	// Name is Tensile's, such as Cijk_Alik_Bljk_HHS_BH.
	Name string
	// Kind is zero where the type is no GEMM, or has a data type that rocBLAS has no name for.
	Kind gemm.Kind
	// HighPrecision is Tensile's HighPrecisionAccumulate.
	HighPrecision bool

	settings string
}

var operations = []string{"GEMM", "TensorContraction", "ConvolutionForward", "ConvolutionBackwardData", "ConvolutionBackwardWeights"}

// dataType is an entry in Tensile's list of types. a and b are the types of the operands.
type dataType struct {
	number       int
	letter, name string
	a, b         gemm.DType
}

// dataTypes are those of package gemm, f32 first, and those that no single type stands for.
var dataTypes = func() (all []dataType) {
	for _, t := range gemm.Types() {
		all = append(all, dataType{t.TensileNumber, strings.ToUpper(t.Letter), t.TensileName, t.Type, t.Type})
	}
	return append(all, dataType{5, "4xi8", "int8x4", "", ""}, dataType{9, "X", "xfloat32", "", ""},
		dataType{12, "F8B8", "float8Bfloat8", gemm.F8, gemm.BF8}, dataType{13, "B8F8", "bfloat8Float8", gemm.BF8, gemm.F8})
}()

// readDataType takes a number, a letter or a name. A type from a later Tensile keeps its spelling.
func readDataType(n *yaml.Node, absent dataType) dataType {
	value := text(n)
	if value == "" {
		return absent
	}
	for _, t := range dataTypes {
		if value == strconv.Itoa(t.number) || strings.EqualFold(value, t.letter) || strings.EqualFold(value, t.name) {
			return t
		}
	}
	return dataType{letter: value}
}

// typeSettings is a problem type with every default filled in, as canonical text by key.
type typeSettings struct {
	values                 map[string]string
	in, out, compute, math dataType
}

func (s typeSettings) on(key string) bool { return s.values[key] == "1" }
func (s typeSettings) routine() gemm.Routine {
	return gemm.Routine(strings.Trim(s.values["Routine"], `"`))
}
func (s typeSettings) isGEMM() bool { return s.values["OperationType"] == `"GEMM"` }

func readProblemType(doc yamlfile.File, n *yaml.Node, byTensile bool) (ProblemType, error) {
	if text(yamlfile.Get(n, "DataType")) == "" {
		return ProblemType{}, doc.Errorf(n, "the problem type has no DataType; add it, for example 0 for f32")
	}
	s := typeSettings{values: maps.Clone(parameters().problemType)}
	for i := 0; i < len(n.Content); i += 2 {
		// Tensile reads only the keys that it has defaults for; the rest are derived or retired.
		if _, known := s.values[n.Content[i].Value]; known || !byTensile {
			s.values[n.Content[i].Value] = canonical(n.Content[i+1])
		}
	}
	if operation := yamlfile.Get(n, "OperationType"); operation != nil && !slices.Contains(operations, operation.Value) {
		return ProblemType{}, doc.Errorf(operation, "OperationType is %q; write one of %s", operation.Value, strings.Join(operations, ", "))
	}
	single := dataTypes[0]
	s.in = readDataType(yamlfile.Get(n, "DataType"), single)
	s.out = readDataType(yamlfile.Get(n, "DestDataType"), s.in)
	s.compute = readDataType(yamlfile.Get(n, "ComputeDataType"), s.out)
	s.math = readDataType(yamlfile.Get(n, "F32XdlMathOp"), single)
	if s.on("HighPrecisionAccumulate") && s.compute == s.in && s.in.a.Size() == 2 {
		s.compute = single // Old files name the 16-bit type, though they accumulate in f32.
	}
	s.values["DataType"], s.values["DestDataType"] = s.in.letter, s.out.letter
	s.values["ComputeDataType"], s.values["F32XdlMathOp"] = s.compute.letter, s.math.letter
	if s.isGEMM() { // These follow from the transpositions.
		for _, key := range []string{"IndexAssignmentsA", "IndexAssignmentsB", "NumIndicesC"} {
			delete(s.values, key)
		}
	}
	var settings strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		settings.WriteString(key + ":" + s.values[key] + "\n")
	}
	return ProblemType{s.name(), s.kind(), s.on("HighPrecisionAccumulate"), settings.String()}, nil
}

func (s typeSettings) kind() gemm.Kind {
	if !s.isGEMM() || s.in.a == "" || s.out.a == "" || s.compute.a == "" {
		return gemm.Kind{}
	}
	op := func(operand string) gemm.Op {
		switch {
		case !s.on("Transpose" + operand):
			return gemm.NoTrans
		case s.on("ComplexConjugate" + operand):
			return gemm.ConjTrans
		}
		return gemm.Trans
	}
	kind := gemm.Kind{Routine: s.routine(), AType: s.in.a, BType: s.in.b, CType: s.out.a, ComputeType: s.compute.a,
		TransA: op("A"), TransB: op("B"), Pointers: !s.on("StridedBatched")}
	if s.math.letter == "X" {
		kind.MathMode = gemm.MathXF32
	}
	return kind
}

func (s typeSettings) name() string {
	when := func(condition bool, part string) string {
		if condition {
			return part
		}
		return ""
	}
	name := strings.Trim(s.values["OperationType"], `"`)
	if s.isGEMM() {
		batch, sum := "", "k"
		if s.on("Batched") {
			batch, sum = "k", "l"
		}
		a, b := "i"+sum, sum+"j"
		if s.on("TransposeA") {
			a = sum + "i"
		}
		if s.on("TransposeB") {
			b = "j" + sum
		}
		name = "Cij" + batch + "_A" + a + batch + when(s.on("ComplexConjugateA"), "C") +
			"_B" + b + batch + when(s.on("ComplexConjugateB"), "C")
	}
	return name + "_" + s.in.letter + when(s.compute != s.in, s.out.letter+s.compute.letter+"_") +
		when(s.on("UseBeta"), "B") + when(s.on("HighPrecisionAccumulate") && !s.on("SilentHighPrecisionAccumulate"), "H") +
		when(s.on("Fp16AltImpl"), "R"+when(s.on("Fp16AltImplRound"), "Z")) +
		when(s.on("UseInitialStridesAB"), "I") + when(s.on("UseInitialStridesCD"), "Ic") + when(!s.on("StridedBatched"), "_GB") +
		when(s.in.letter == "S" && s.math.letter != "S", "_M"+s.math.letter) + when(s.on("StochasticRounding"), "_SR") +
		tensile.RoutineSuffix(s.routine())
}
