// Package catalog handles TensileLibrary.dat, the MessagePack file from which a library picks its kernels.
//
// Reading flattens the tree of conditions into one Table for each leaf. It answers whether a size is listed,
// not which kernel a call would get: that also depends on each solution's own predicates.
package catalog

// Catalog is a built library's index, with its lazy parts.
type Catalog struct {
	Path string
	// Files are all that were read.
	Files     []string
	Version   string
	Solutions []*Solution
	// Tables are in the order in which the library tries them.
	Tables []Table
}

// Solution is a kernel in a catalog.
type Solution struct {
	// Index is its number in the whole library.
	Index int64 `msgpack:"index"`
	// LogicIndex is its number in its logic file.
	LogicIndex int64       `msgpack:"libraryLogicIndex"`
	Name       string      `msgpack:"name"`
	Type       ProblemType `msgpack:"problemType"`
}

// ProblemType is what a solution computes, in Tensile's words.
type ProblemType struct {
	// Operation is such as Contraction_l_Ailk_Bljk_Cijk_Dijk.
	Operation string `msgpack:"operationIdentifier"`
	// A, B, C and D are type names such as Float and Half.
	A             string `msgpack:"aType"`
	B             string `msgpack:"bType"`
	C             string `msgpack:"cType"`
	D             string `msgpack:"dType"`
	HighPrecision bool   `msgpack:"highPrecisionAccumulate"`
	// StridedBatched is nil in catalogs from before pointer batches.
	StridedBatched *bool  `msgpack:"stridedBatched"`
	MathOp         string `msgpack:"f32XdlMathOp"`
}

// Table is a leaf of the tree, with the conditions that lead to it.
type Table struct {
	// Processor is empty in the fallback for every GPU, CUCount is 0 for any count, and APU is nil for both kinds.
	Processor string
	CUCount   int
	APU       *bool
	Operation string
	// Modes are what a call must ask for to get here, such as CUEfficiency or Fp16AltImpl.
	Modes []string
	// Matching is a distance, such as Euclidean or Equality, or the type of a leaf that has none.
	Matching string
	// Properties name the numbers in a key, such as FreeSizeA.
	Properties []string
	// Entries are sorted by key.
	Entries []Entry
}

// Entry is a tuned size.
type Entry struct {
	// Key is [M, N, K], or [M, N, batch, K] in an Equality table.
	Key      []int64
	Speed    float64
	Solution *Solution
}
