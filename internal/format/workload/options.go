package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// unserved says what each of these arguments asks for where it is on. No problem can state that.
var unserved = [numArguments]string{
	argGrouped:     "a grouped GEMM",
	argUseE:        "an auxiliary matrix",
	argGradient:    "a gradient epilogue",
	argSwizzle:     "a matrix in a shuffled layout",
	argAmax:        "the largest magnitude of a matrix",
	argAlphaVector: "a vector of alphas",
	argQuantized:   "quantized inputs with scales of an unstated form",
	argComputeIn:   "inputs rounded to another type",
}

// isOn reads a switch as any of the tools writes it.
func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "0.0", "false", "no", "n", "off", "none", "-"}, strings.ToLower(value))
}

func (a *arguments) on(arg argument) bool { return isOn(a.values[arg]) }

// epilogue joins the name of an epilogue with a bias and an activation that are given apart.
func (a *arguments) epilogue() gemm.EpilogueInfo {
	var wanted gemm.EpilogueInfo
	known := true
	if a.on(argEpilogue) {
		wanted, known = gemm.EpilogueNamed(strings.ToLower(a.values[argEpilogue]))
	}
	if !known {
		a.reject(argEpilogue, epilogueNames+" or none")
	}
	wanted.Bias = wanted.Bias || a.on(argBias)
	if a.on(argActivation) {
		wanted.Activation = strings.ToLower(a.values[argActivation])
	}
	found, known := gemm.FindEpilogue(func(e gemm.EpilogueInfo) bool { return e.Bias == wanted.Bias && e.Activation == wanted.Activation })
	if !known {
		a.fail("the activation is %.40q, and such calls are not tuned", a.values[argActivation])
	}
	return found
}

// biasType is empty where the bias is of C's type. hipBLASLt logs a type also where there is no bias.
func (a *arguments) biasType(p gemm.Problem) gemm.DType {
	if source := strings.ToLower(cmp.Or(a.values[argBiasSource], "d")); source != "d" {
		a.fail("bias_source is %.40q, and only a bias that is added to D is tuned", source)
	}
	if p.Batch > 1 && a.on(argBiasStride) {
		a.fail("bias_stride is %.40q, and a batch with several biases is not tuned", a.values[argBiasStride])
	}
	name := strings.ToLower(a.values[argBiasType])
	if slices.Contains([]string{"", "default", "invalid", "non-supported type"}, name) {
		return ""
	}
	t, known := typeNamed(name)
	if !known {
		a.reject(argBiasType, "a type that a GEMM takes")
	}
	if t == p.CType {
		return ""
	}
	return t
}

// scalarScale has the spellings of one scale factor for a whole matrix. Older releases of hipBLASLt log a bare flag,
// then s, and newer ones 1. PyTorch writes the factor's type.
var scalarScale = []string{"true", "s", "1", "scalar", "scalar_32f", "f32_r"}

func (a *arguments) scales() (letters string) {
	for i, letter := range []string{"a", "b", "c", "d"} {
		arg := argScaleA + argument(i)
		switch {
		case !a.on(arg):
		case slices.Contains(scalarScale, strings.ToLower(a.values[arg])):
			letters += letter
		default:
			a.fail("%s is %.40q, and calls with a scale for each row or block are not tuned", spellings[arg][0], a.values[arg])
		}
	}
	return letters
}

// The flags of rocBLAS that gemm.Flags lacks.
const (
	flagPackedInt8         gemm.Flags = 1
	flagCheckIndex         gemm.Flags = 8
	flagStochasticRounding gemm.Flags = 32
)

// flagWords are what a profile and a trace write for a single flag.
var flagWords = map[string]gemm.Flags{
	"none": 0, "pack_int": flagPackedInt8, "pack_int8x4": flagPackedInt8, "use_cu_efficiency": gemm.FlagCUEfficiency,
	"fp16_alt_impl": gemm.FlagAltFP16, "fp16_alt_impl_round": gemm.FlagAltFP16Round, "fp16_alt_impl_rnz": gemm.FlagAltFP16Round,
	"check_solution_index": flagCheckIndex, "stochastic_rounding": flagStochasticRounding,
}

// flags leaves out those that mean nothing for the kind's types.
func (a *arguments) flags(k gemm.Kind) gemm.Flags {
	text := strings.TrimPrefix(strings.ToLower(cmp.Or(a.values[argFlags], "none")), "rocblas_gemm_flags_")
	flags, isWord := flagWords[text]
	if !isWord {
		bits, err := strconv.ParseUint(text, 0, 32)
		if text == "invalid" {
			a.fail("the call has several flags, which only a bench line shows; log with ROCBLAS_LAYER=2")
		} else if err != nil || bits >= 2*uint64(flagStochasticRounding) {
			a.reject(argFlags, "a set of rocBLAS's flags")
		}
		flags = gemm.Flags(bits)
	}
	switch {
	case flags&flagCheckIndex != 0:
		a.fail("the call only checks a solution index, and multiplies nothing")
	case flags&flagPackedInt8 != 0 && k.AType == gemm.I8:
		a.fail("the flags ask for int8 packed in fours, which ROCm 6 removed")
	case flags&flagStochasticRounding != 0 && (isFloat8(k.CType) || isFloat8(k.AType)):
		a.fail("the flags ask for stochastic rounding, and such calls are not tuned")
	}
	kept := gemm.FlagCUEfficiency
	if k.AType == gemm.F16 {
		kept |= gemm.FlagAltFP16 | gemm.FlagAltFP16Round
	}
	return flags & kept
}

// checkPinned fails a call that names its own kernel. hipBLASLt's lines have no algo: their index is the library's choice.
func (a *arguments) checkPinned() {
	if a.on(argAlgo) && !strings.HasSuffix(a.values[argAlgo], "standard") && a.on(argSolution) {
		a.fail("the program pins solution_index %.20s, which no tuning changes, and which is another kernel in a rebuilt library",
			a.values[argSolution])
	}
}

func (a *arguments) atomics() gemm.Atomics {
	mode := strings.TrimPrefix(strings.ToLower(a.values[argAtomicsMode]), "rocblas_")
	switch {
	case a.has(argAtomicsNotAllowed) || mode == atomicsPrefix+string(gemm.AtomicsNotAllowed) || mode == "0":
		return gemm.AtomicsNotAllowed
	case a.has(argAtomicsAllowed) || mode == atomicsPrefix+string(gemm.AtomicsAllowed) || mode == "1":
		return gemm.AtomicsAllowed
	case mode != "":
		a.reject(argAtomicsMode, "atomics_allowed or atomics_not_allowed")
	}
	return ""
}

// optionFlags states a job's options and atomics in a command.
func optionFlags(j gemm.Job) string {
	var out strings.Builder
	for _, letter := range strings.ToUpper(j.Scales) {
		fmt.Fprintf(&out, " --scale%c", letter)
		if letter == 'A' || letter == 'B' { // The other two are switches.
			out.WriteString(" 1")
		}
	}
	if j.RowScales {
		out.WriteString(" --row_scales")
	}
	if j.FastAccumulation {
		out.WriteString(" --fast_accumulation")
	}
	if j.BiasType != "" {
		out.WriteString(" --bias_type " + string(j.BiasType))
	}
	if j.Flags != 0 {
		fmt.Fprint(&out, " --flags ", j.Flags)
	}
	if j.Atomics != "" {
		out.WriteString(" --" + atomicsPrefix + string(j.Atomics))
	}
	return out.String()
}
