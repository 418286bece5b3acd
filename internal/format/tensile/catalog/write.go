package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Listing is one entry of a library that gemmtune built itself.
type Listing struct {
	gemm.Problem
	// Name is the solution's, and LogicIndex its number in its logic file.
	Name       string
	LogicIndex int
	GFlops     float64
	// Lowest is the smallest problem of a range, or nil.
	Lowest *gemm.Problem
}

// The nodes of the tree, for writing: each has only the keys of its type.
type (
	condition[V any] struct {
		Type  string `msgpack:"type"`
		Value V      `msgpack:"value"`
	}
	choice[P, L any] struct {
		Predicate P `msgpack:"predicate"`
		Library   L `msgpack:"library"`
	}
	choices[P, L any] struct {
		Type string         `msgpack:"type"`
		Rows []choice[P, L] `msgpack:"rows"`
	}
	property struct {
		Type  string `msgpack:"type"`
		Index int    `msgpack:"index"`
	}
	// sizeRow has Tensile's three keys, then the rest of the problem and the bounds on m, n and k.
	sizeRow struct {
		Key      []int64        `msgpack:"key"`
		Index    int            `msgpack:"index"`
		Speed    float64        `msgpack:"speed"`
		Size     []int64        `msgpack:"size"`
		Strides  []int64        `msgpack:"strides,omitempty"`
		Beta     gemm.BetaClass `msgpack:"beta"`
		Epilogue string         `msgpack:"epilogue,omitempty"`
		Low      []int64        `msgpack:"low"`
		High     []int64        `msgpack:"high"`
	}
	matching struct {
		Type       string     `msgpack:"type"`
		Distance   string     `msgpack:"distance"`
		Properties []property `msgpack:"properties"`
		Table      []sizeRow  `msgpack:"table"`
	}
	byTypes      = choices[condition[[]string], matching]
	byOperations struct {
		Type     string    `msgpack:"type"`
		Property property  `msgpack:"property"`
		Map      sortedMap `msgpack:"map"`
	}
	sortedMap  map[string]byTypes
	byHardware = choices[condition[string], byOperations]
)

// EncodeMsgpack implements msgpack.CustomEncoder, so that equal libraries are equal bytes.
func (m sortedMap) EncodeMsgpack(e *msgpack.Encoder) error {
	err := e.EncodeMapLen(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		err = errors.Join(err, e.EncodeString(key), e.Encode(m[key]))
	}
	return err
}

// Encode gives the catalog of a library for one processor.
func Encode(processor string, listings []Listing) ([]byte, error) {
	listings = slices.Clone(listings)
	slices.SortFunc(listings, func(a, b Listing) int {
		bySize := slices.Compare(tensile.Exact(a.Problem), tensile.Exact(b.Problem))
		return cmp.Or(cmp.Compare(a.Kind.Name(), b.Kind.Name()), bySize, cmp.Compare(a.ID(), b.ID()))
	})
	operations := byOperations{"ProblemMap", property{Type: "OperationIdentifier"}, sortedMap{}}
	solutions := []Solution{}
	for i, l := range listings {
		t := problemTypeOf(l.Kind)
		solutions = append(solutions, Solution{Index: int64(i), LogicIndex: int64(l.LogicIndex), Name: l.Name, Type: t})
		types := operations.Map[t.Operation].Rows
		if i == 0 || l.Kind != listings[i-1].Kind {
			types = append(types, emptyTable(t))
			operations.Map[t.Operation] = byTypes{"Problem", types}
		}
		leaf := &types[len(types)-1].Library
		leaf.Table = append(leaf.Table, l.row(i))
	}
	hardware := choice[condition[string], byOperations]{condition[string]{"Processor", processor}, operations}
	return msgpack.Marshal(struct {
		Solutions []Solution `msgpack:"solutions"`
		Library   byHardware `msgpack:"library"`
	}{solutions, byHardware{"Hardware", []choice[condition[string], byOperations]{hardware}}})
}

func emptyTable(t ProblemType) choice[condition[[]string], matching] {
	key := []property{{Type: "FreeSizeA"}, {Type: "FreeSizeB"}, {Type: "BatchSize"}, {Type: "BoundSize"}}
	return choice[condition[[]string], matching]{
		Predicate: condition[[]string]{"TypesEqual", []string{t.A, t.B, t.C, t.D}},
		Library:   matching{Type: "Matching", Distance: "Equality", Properties: key},
	}
}

func (l Listing) row(solution int) sizeRow {
	size := tensile.Exact(l.Problem)
	low := cmp.Or(l.Lowest, &l.Problem)
	return sizeRow{
		Key: size[:4], Index: solution, Speed: l.GFlops,
		Size: size, Strides: tensile.Strides(l.Problem), Beta: l.BetaClass, Epilogue: l.Epilogue,
		Low: []int64{low.M, low.N, low.K}, High: []int64{l.M, l.N, l.K},
	}
}

func problemTypeOf(k gemm.Kind) ProblemType {
	t := ProblemType{
		Operation: Operation(k), A: TypeName(k.AType), B: TypeName(k.BType), C: TypeName(k.CType), D: TypeName(k.CType),
		HighPrecision: tensile.TypeOf(k).HighPrecisionAccumulate, StridedBatched: new(!k.Pointers), MathOp: "Float",
	}
	if k.MathMode == gemm.MathXF32 {
		t.MathOp = "XFloat32"
	}
	return t
}
