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
	// Low and High bound the sizes that it serves.
	Low, High gemm.Sizes
}

// sizeRow has Tensile's three keys, then the rest of the problem and the bounds on m, n and k.
type sizeRow struct {
	Key      []int64        `msgpack:"key"`
	Index    int            `msgpack:"index"`
	Speed    float64        `msgpack:"speed"`
	Size     []int64        `msgpack:"size"`
	Strides  []int64        `msgpack:"strides,omitempty"`
	Beta     gemm.BetaClass `msgpack:"beta"`
	Epilogue string         `msgpack:"epilogue,omitempty"`
	Options  string         `msgpack:"options,omitempty"`
	Low      []int64        `msgpack:"low"`
	High     []int64        `msgpack:"high"`
}

// nodeMap is written in the order of its keys, so that equal libraries are equal bytes.
type nodeMap[Row any] map[string]*node[Row]

// IsZero keeps omitempty from dropping the map of a library with no entries.
func (m nodeMap[Row]) IsZero() bool { return m == nil }

// EncodeMsgpack implements msgpack.CustomEncoder.
func (m nodeMap[Row]) EncodeMsgpack(e *msgpack.Encoder) error {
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
	operations := nodeMap[sizeRow]{}
	solutions := []Solution{}
	var leaf *node[sizeRow]
	for i, l := range listings {
		t := problemTypeOf(l.Kind)
		solutions = append(solutions, Solution{Index: int64(i), LogicIndex: int64(l.LogicIndex), Name: l.Name, Type: t})
		if i == 0 || l.Kind != listings[i-1].Kind {
			key := []property{{Type: "FreeSizeA"}, {Type: "FreeSizeB"}, {Type: "BatchSize"}, {Type: "BoundSize"}}
			leaf = &node[sizeRow]{Type: "Matching", Distance: "Equality", Properties: key}
			byTypes := cmp.Or(operations[t.Operation], &node[sizeRow]{Type: "Problem"})
			byTypes.Rows = append(byTypes.Rows, newBranch("TypesEqual", []string{t.A, t.B, t.C, t.D}, leaf))
			operations[t.Operation] = byTypes
		}
		leaf.Table = append(leaf.Table, l.row(i))
	}
	byOperation := &node[sizeRow]{Type: "ProblemMap", Property: &property{Type: "OperationIdentifier"}, Map: operations}
	root := &node[sizeRow]{Type: "Hardware", Rows: []branch[sizeRow]{newBranch("Processor", processor, byOperation)}}
	return msgpack.Marshal(document[sizeRow]{Solutions: solutions, Library: root})
}

func newBranch[V string | []string](condition string, value V, below *node[sizeRow]) branch[sizeRow] {
	raw, _ := msgpack.Marshal(value) // Strings always encode.
	return branch[sizeRow]{predicate{condition, raw}, below}
}

func (l Listing) row(solution int) sizeRow {
	size := tensile.Exact(l.Problem)
	return sizeRow{
		Key: size[:4], Index: solution, Speed: l.GFlops,
		Size: size, Strides: tensile.Strides(l.Problem), Beta: l.BetaClass, Epilogue: l.Epilogue, Options: l.Words(),
		Low: l.Low[:], High: l.High[:],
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
