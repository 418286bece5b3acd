package gemm

import "slices"

// EpilogueBias adds a vector of m elements, of C's type or Options.BiasType, to each column of the result.
const EpilogueBias = "bias"

// EpilogueInfo is a row of the table of epilogues. Package shim generates C's copy of the table.
type EpilogueInfo struct {
	// Name is what Problem.Epilogue holds. In C the epilogue is GT_ and the name in upper case, or GT_NO_EPILOGUE.
	Name string
	// Code is the epilogue's number in C. Released libraries hold it, so it never changes.
	Code int
	Bias bool
	// Activation is the function that follows the bias, as hipBLASLt names it, or "".
	Activation string
	// LtNumber is the cublasLtEpilogue_t, and LtName what follows CUBLASLT_EPILOGUE_ in its name.
	LtNumber int
	LtName   string
}

var epilogues = []EpilogueInfo{
	{Name: "", Code: 0, LtNumber: 1, LtName: "DEFAULT"},
	{Name: EpilogueBias, Code: 1, Bias: true, LtNumber: 4, LtName: "BIAS"},
	{Name: "relu", Code: 2, Activation: "relu", LtNumber: 2, LtName: "RELU"},
	{Name: "relu_bias", Code: 3, Bias: true, Activation: "relu", LtNumber: 6, LtName: "RELU_BIAS"},
	{Name: "gelu", Code: 4, Activation: "gelu", LtNumber: 32, LtName: "GELU"},
	{Name: "gelu_bias", Code: 5, Bias: true, Activation: "gelu", LtNumber: 36, LtName: "GELU_BIAS"},
}

// Epilogues is the table of epilogues, in the order of their codes. The first is none.
func Epilogues() []EpilogueInfo { return slices.Clone(epilogues) }

// FindEpilogue gives the first row that matches. Where none does, it gives a row whose numbers are -1.
func FindEpilogue(matches func(EpilogueInfo) bool) (EpilogueInfo, bool) {
	if i := slices.IndexFunc(epilogues, matches); i >= 0 {
		return epilogues[i], true
	}
	return EpilogueInfo{Code: -1, LtNumber: -1}, false
}

// EpilogueNamed is FindEpilogue by name.
func EpilogueNamed(name string) (EpilogueInfo, bool) {
	return FindEpilogue(func(e EpilogueInfo) bool { return e.Name == name })
}
