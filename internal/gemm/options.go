package gemm

import (
	"fmt"
	"strconv"
	"strings"
)

// Flags are rocBLAS's rocblas_gemm_flags, as far as they choose among kernels.
type Flags uint32

// The flags have rocBLAS's numbers.
const (
	// FlagCUEfficiency asks for the kernel that does most on each compute unit.
	FlagCUEfficiency Flags = 2
	// FlagAltFP16 has gfx90a multiply f16 as bf16, which keeps denormals. FlagAltFP16Round rounds where it would truncate.
	FlagAltFP16      Flags = 4
	FlagAltFP16Round Flags = 16
)

// Options are what a call to a GPU library may ask for beside the product and the epilogue.
type Options struct {
	Flags Flags `json:"flags,omitempty" yaml:"Flags,omitempty"`
	// Scales has the letters of the matrices with a scale factor, in order: "ab" for most 8-bit products.
	Scales string `json:"scales,omitempty" yaml:"Scales,omitempty"`
	// RowScales says that A has a scale factor for each row of the result, and B one for each column. Scales is then "ab".
	RowScales bool `json:"row_scales,omitempty" yaml:"RowScales,omitempty"`
	// FastAccumulation lets cuBLASLt keep the sums of 8-bit floats in the tensor cores' own, lower precision.
	FastAccumulation bool `json:"fast_accumulation,omitempty" yaml:"FastAccumulation,omitempty"`
	// BiasType is set where the bias is not of C's type.
	BiasType DType `json:"bias_type,omitempty" yaml:"BiasType,omitempty"`
}

// Words lists the options that are set, as in "flags=4 scales=ab".
func (o Options) Words() string {
	var words []string
	if o.Flags != 0 {
		words = append(words, fmt.Sprint("flags=", o.Flags))
	}
	if o.Scales != "" {
		words = append(words, "scales="+o.Scales)
	}
	if o.RowScales {
		words = append(words, "row_scales")
	}
	if o.FastAccumulation {
		words = append(words, "fast_accumulation")
	}
	if o.BiasType != "" {
		words = append(words, "bias_type="+string(o.BiasType))
	}
	return strings.Join(words, " ")
}

// ParseOptions undoes Words.
func ParseOptions(text string) (o Options, ok bool) {
	words := strings.Fields(strings.ToLower(text))
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "flags":
			bits, _ := strconv.ParseUint(value, 10, 32) // The comparison below catches a bad number.
			o.Flags = Flags(bits)
		case "scales":
			o.Scales = value
		case "row_scales":
			o.RowScales = true
		case "fast_accumulation":
			o.FastAccumulation = true
		case "bias_type":
			o.BiasType = DType(value)
		}
	}
	return o, o.Words() == strings.Join(words, " ") && o.Valid()
}

// Valid reports whether every option has a known value.
func (o Options) Valid() bool {
	if o.RowScales && o.Scales != "ab" {
		return false
	}
	scales := o.Scales
	for _, matrix := range []string{"a", "b", "c", "d"} {
		scales = strings.TrimPrefix(scales, matrix)
	}
	return scales == "" && o.Flags&^(FlagCUEfficiency|FlagAltFP16|FlagAltFP16Round) == 0 && (o.BiasType == "" || o.BiasType.Size() > 0)
}

// Atomics says whether rocBLAS may use kernels that sum with atomic additions. Empty is the library's default: allowed
// up to ROCm 6, and not from ROCm 7 on.
type Atomics string

// The modes that a log can state.
const (
	AtomicsAllowed    Atomics = "allowed"
	AtomicsNotAllowed Atomics = "not_allowed"
)

// stricter is the mode whose kernels serve the calls of both.
func (a Atomics) stricter(b Atomics) Atomics {
	if a == AtomicsNotAllowed || b == AtomicsAllowed {
		return a
	}
	return b
}

// Callers is the set of AMD's libraries in whose format a log has a problem.
type Callers uint8

// The members of Callers.
const (
	ViaRocBLAS Callers = 1 << iota
	ViaHipBLASLt
)
