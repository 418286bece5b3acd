// Package tensile reads and writes the files that Tensile defined, which every back end uses.
//
// It knows their layout. What a parameter means is left to the back end.
package tensile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// Version is the oldest Tensile whose layout our files have.
const Version = "4.33.0"

// xf32Number is the number of the XF32 math mode among the types.
const xf32Number = 9

// TypeName is a data type as Tensile writes it: letters in a config, a number in logic.
type TypeName string

// MarshalYAML implements yaml.Marshaler, so that a number is not quoted.
func (t TypeName) MarshalYAML() (any, error) {
	if n, err := strconv.Atoi(string(t)); err == nil {
		return n, nil
	}
	return string(t), nil
}

func (t TypeName) dtype() (gemm.DType, error) {
	if d, ok := gemm.ParseDType(string(t)); ok {
		return d, nil
	}
	number, err := strconv.Atoi(string(t))
	var known []string
	for _, info := range gemm.Types() {
		if err == nil && number == info.TensileNumber {
			return info.Type, nil
		}
		known = append(known, string(letters(info.Type)))
	}
	return "", fmt.Errorf("the data type %q is unknown; use one of %s", t, strings.Join(known, ", "))
}

// letters follows Tensile's own configs, which write the integers and the 8-bit types in upper case.
func letters(t gemm.DType) TypeName {
	if t.Size() == 1 || t.Integer() {
		return TypeName(strings.ToUpper(t.Letter()))
	}
	return TypeName(t.Letter())
}

// ProblemType is a gemm.Kind in Tensile's words.
type ProblemType struct {
	OperationType           string   `yaml:"OperationType"`
	DataType                TypeName `yaml:"DataType"`
	DataTypeB               TypeName `yaml:"DataTypeB,omitempty"`
	DestDataType            TypeName `yaml:"DestDataType"`
	ComputeDataType         TypeName `yaml:"ComputeDataType"`
	HighPrecisionAccumulate bool     `yaml:"HighPrecisionAccumulate"`
	TransposeA              bool     `yaml:"TransposeA"`
	TransposeB              bool     `yaml:"TransposeB"`
	ComplexConjugateA       bool     `yaml:"ComplexConjugateA,omitempty"`
	ComplexConjugateB       bool     `yaml:"ComplexConjugateB,omitempty"`
	UseBeta                 bool     `yaml:"UseBeta"`
	Batched                 bool     `yaml:"Batched"`
	StridedBatched          bool     `yaml:"StridedBatched"`
	F32XdlMathOp            TypeName `yaml:"F32XdlMathOp,omitempty"`
	// Routine is gemmtune's own key, for syrk and gemv.
	Routine gemm.Routine `yaml:"Routine,omitempty"`
}

// defaultProblemType holds what Tensile takes for a key that is absent.
var defaultProblemType = ProblemType{DataType: "s", TransposeB: true, UseBeta: true, StridedBatched: true}

// TypeOf spells a kind for a config. Only hipBLASLt's Tensile knows a DataTypeB.
func TypeOf(k gemm.Kind) ProblemType {
	t := ProblemType{
		OperationType: "GEMM",
		DataType:      letters(k.AType), DestDataType: letters(k.CType), ComputeDataType: letters(k.ComputeType),
		HighPrecisionAccumulate: k.ComputeType.Size() > k.AType.Size(),
		TransposeA:              k.TransA != gemm.NoTrans, TransposeB: k.TransB != gemm.NoTrans,
		ComplexConjugateA: k.TransA == gemm.ConjTrans, ComplexConjugateB: k.TransB == gemm.ConjTrans,
		UseBeta: true, Batched: true, StridedBatched: !k.Pointers, Routine: k.Routine,
	}
	if k.MathMode == gemm.MathXF32 {
		t.F32XdlMathOp = "x"
	}
	if k.BType != k.AType {
		t.DataTypeB = letters(k.BType)
	}
	return t
}

// mixedTypeNumbers are Tensile's for an A and a B of different 8-bit floats.
var mixedTypeNumbers = map[[2]gemm.DType]TypeName{{gemm.F8, gemm.BF8}: "12", {gemm.BF8, gemm.F8}: "13"}

// LogicTypeOf spells a kind for a logic file.
func LogicTypeOf(k gemm.Kind) ProblemType {
	number := func(d gemm.DType) TypeName { return TypeName(strconv.Itoa(d.Info().TensileNumber)) }
	t := TypeOf(k)
	t.DataType, t.DestDataType, t.ComputeDataType = number(k.AType), number(k.CType), number(k.ComputeType)
	if mixed, found := mixedTypeNumbers[[2]gemm.DType{k.AType, k.BType}]; found {
		t.DataType, t.DataTypeB = mixed, ""
	}
	if t.F32XdlMathOp != "" {
		t.F32XdlMathOp = TypeName(strconv.Itoa(xf32Number))
	}
	return t
}

// Kind reads the problem type.
func (t ProblemType) Kind() (gemm.Kind, error) {
	dest := cmp.Or(t.DestDataType, t.DataType)
	in, errIn := t.DataType.dtype()
	inB, errB := cmp.Or(t.DataTypeB, t.DataType).dtype()
	out, errOut := dest.dtype()
	compute, errCompute := cmp.Or(t.ComputeDataType, dest).dtype()
	if t.HighPrecisionAccumulate && compute.Size() == 2 {
		compute = gemm.F32
	}
	op := func(transposed, conjugated bool) gemm.Op {
		switch {
		case transposed && conjugated && in.Complex():
			return gemm.ConjTrans
		case transposed:
			return gemm.Trans
		}
		return gemm.NoTrans
	}
	k := gemm.Kind{
		Routine: t.Routine, AType: in, BType: inB, CType: out, ComputeType: compute, Pointers: !t.StridedBatched,
		TransA: op(t.TransposeA, t.ComplexConjugateA), TransB: op(t.TransposeB, t.ComplexConjugateB),
	}
	if mode := string(t.F32XdlMathOp); strings.EqualFold(mode, "x") || mode == strconv.Itoa(xf32Number) {
		k.MathMode = gemm.MathXF32
	}
	return k, cmp.Or(errIn, errB, errOut, errCompute)
}

// Indices names the operands' indices as Tensile does: Ailk_Bljk is NN.
func Indices(k gemm.Kind) string {
	a := map[gemm.Op]string{gemm.NoTrans: "Ailk", gemm.Trans: "Alik", gemm.ConjTrans: "AlikC"}
	b := map[gemm.Op]string{gemm.NoTrans: "Bljk", gemm.Trans: "Bjlk", gemm.ConjTrans: "BjlkC"}
	return a[k.TransA] + "_" + b[k.TransB]
}

// TypeTag is Tensile's name for a kind, such as Cijk_Alik_Bljk_HHS_BH.
func TypeTag(k gemm.Kind) string {
	types := k.AType.Letter()
	if k.BType != k.AType {
		types += k.BType.Letter()
	}
	if k.CType != k.AType || k.ComputeType != k.AType {
		types += k.CType.Letter() + k.ComputeType.Letter() + "_"
	}
	tag := "Cijk_" + Indices(k) + "_" + strings.ToUpper(types) + "B"
	if TypeOf(k).HighPrecisionAccumulate {
		tag += "H"
	}
	if k.Pointers {
		tag += "_GB"
	}
	if k.MathMode == gemm.MathXF32 {
		tag += "_MX"
	}
	return tag + RoutineSuffix(k.Routine)
}

// RoutineSuffix ends the names of another routine than GEMM, which Tensile has no names for.
func RoutineSuffix(r gemm.Routine) string {
	if r == gemm.GEMM {
		return ""
	}
	return "_" + strings.ToUpper(string(r))
}
