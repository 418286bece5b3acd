package shim

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// mathMode also stands for a problem's options, for which a job has no field.
type mathMode struct {
	Name, Enumerator string
	options          gemm.Options
}

// A position in these lists is a code that released libraries hold, so they only grow at the end.
var (
	backends  = []string{"cpu", "cuda"}
	ops       = []gemm.Op{gemm.NoTrans, gemm.Trans, gemm.ConjTrans}
	mathModes = []mathMode{
		{Enumerator: "EXACT"},
		{Enumerator: "TF32", Name: gemm.MathXF32},
		{Enumerator: "FAST", options: gemm.Options{FastAccumulation: true}},
		{Enumerator: "SCALED", options: gemm.Options{Scales: "ab"}},
		{Enumerator: "SCALED_FAST", options: gemm.Options{Scales: "ab", FastAccumulation: true}},
		{Enumerator: "ROW_SCALED", options: gemm.Options{Scales: "ab", RowScales: true}},
		{Enumerator: "ROW_SCALED_FAST", options: gemm.Options{Scales: "ab", RowScales: true, FastAccumulation: true}},
	}
)

// The codes of enum gt_batch_kind.
const strided, pointers = 0, 1

// BackendCode is the number that a back end's calls are counted under, or -1.
func BackendCode(name string) int { return slices.Index(backends, name) }

// Job is struct gt_job, which is generated from it. Released libraries write this layout into tallies.
type Job struct {
	Backend     int32 `c:"backend"`
	AType       int32 `c:"a_type"`
	BType       int32 `c:"b_type"`
	CType       int32 `c:"c_type"`
	ComputeType int32 `c:"compute_type"`
	TransA      int32 `c:"trans_a"`
	TransB      int32 `c:"trans_b"`
	BatchKind   int32 `c:"batch_kind"`
	MathMode    int32 `c:"math_mode"`
	Epilogue    int32 `c:"epilogue"`
	M           int64 `c:"m"`
	N           int64 `c:"n"`
	K           int64 `c:"k"`
	Batch       int64 `c:"batch"`
	LDA         int64 `c:"lda"`
	LDB         int64 `c:"ldb"`
	LDC         int64 `c:"ldc"`
	LDD         int64 `c:"ldd"`
	StrideA     int64 `c:"stride_a"`
	StrideB     int64 `c:"stride_b"`
	StrideC     int64 `c:"stride_c"`
	StrideD     int64 `c:"stride_d"`
	Alpha, Beta [2]gemm.Scalar
}

// JobOf encodes a back end's problem, without scalars. Whatever has no code gets -1.
func JobOf(backend string, p gemm.Problem) Job {
	code := func(t gemm.DType) int32 { return int32(t.Info().Code) }
	epilogue, _ := gemm.EpilogueNamed(p.Epilogue)
	mode := slices.IndexFunc(mathModes, func(m mathMode) bool { return m.Name == p.MathMode && m.options == p.Options })
	j := Job{
		Backend: int32(BackendCode(backend)), BatchKind: strided, MathMode: int32(mode), Epilogue: int32(epilogue.Code),
		AType: code(p.AType), BType: code(p.BType), CType: code(p.CType), ComputeType: code(p.ComputeType),
		TransA: int32(slices.Index(ops, p.TransA)), TransB: int32(slices.Index(ops, p.TransB)),
		M: p.M, N: p.N, K: p.K, Batch: p.Batch, LDA: p.LDA, LDB: p.LDB, LDC: p.LDC, LDD: p.LDD,
		StrideA: p.StrideA, StrideB: p.StrideB, StrideC: p.StrideC, StrideD: p.StrideD,
	}
	if p.Pointers {
		j.BatchKind = pointers
	}
	return j
}

// at is the element that a code stands for, or zero.
func at[T any](list []T, code int32) (element T) {
	if code >= 0 && int(code) < len(list) {
		element = list[code]
	}
	return element
}

// BackendName is "" for an unknown code.
func (j Job) BackendName() string { return at(backends, j.Backend) }

// Problem decodes the job. A later release may have written codes that this one must refuse. An illegal transposition is "".
func (j Job) Problem() (gemm.Problem, error) {
	types := gemm.Types()
	mode := at(mathModes, j.MathMode)
	epilogue, known := gemm.FindEpilogue(func(e gemm.EpilogueInfo) bool { return e.Code == int(j.Epilogue) })
	kind := gemm.Kind{
		AType: at(types, j.AType).Type, BType: at(types, j.BType).Type, CType: at(types, j.CType).Type, ComputeType: at(types, j.ComputeType).Type,
		TransA: at(ops, j.TransA), TransB: at(ops, j.TransB), Pointers: j.BatchKind == pointers, MathMode: mode.Name,
	}
	switch {
	case kind.AType == "" || kind.BType == "" || kind.CType == "" || kind.ComputeType == "":
		return gemm.Problem{}, errors.New("the call has a type that is not tuned")
	case !known:
		return gemm.Problem{}, errors.New("the call has an epilogue that is not tuned")
	case mode == mathMode{} || j.BatchKind != strided && j.BatchKind != pointers:
		return gemm.Problem{}, errors.New("the call has a math mode or a kind of batch that is not tuned")
	}
	return gemm.Problem{
		Kind: kind, M: j.M, N: j.N, K: j.K, Batch: j.Batch, LDA: j.LDA, LDB: j.LDB, LDC: j.LDC, LDD: j.LDD,
		StrideA: j.StrideA, StrideB: j.StrideB, StrideC: j.StrideC, StrideD: j.StrideD,
		BetaClass: gemm.ClassOf(j.Beta[0], j.Beta[1]), Epilogue: epilogue.Name, Options: mode.options,
	}, nil
}

// Field is an integer of a job, with its type and name in C.
type Field struct {
	Type, Name string
	Value      int64
}

// Fields lists all but the scalars, in the order of GT_JOB_FIELDS.
func (j Job) Fields() (fields []Field) {
	for field, value := range reflect.ValueOf(j).Fields() {
		if name := field.Tag.Get("c"); name != "" {
			fields = append(fields, Field{field.Type.Name() + "_t", name, value.Int()})
		}
	}
	return fields
}

// withProblemHeader adds problem.h to a tree that has its template.
func withProblemHeader(tree *cc.Tree, types []gemm.TypeInfo, epilogues []gemm.EpilogueInfo) *cc.Tree {
	tree, err := Render(tree, "problem.h", template.FuncMap{"upper": strings.ToUpper, "bit": intmath.BoolToInt}, map[string]any{
		"Types": types, "Routines": gemm.Routines(), "Epilogues": epilogues, "Backends": backends, "Ops": ops, "MathModes": mathModes,
		"Strided": strided, "Pointers": pointers, "Fields": Job{}.Fields(),
	})
	if err != nil {
		panic(err) // The template and its data are part of the program.
	}
	return tree
}
