package gemm

// Filter chooses which problems to keep of a log.
type Filter struct {
	// Network picks the files of a folder whose path below it holds this text.
	Network string
	// DataType keeps only this input type; empty keeps all.
	DataType DType
	// DisableStrides packs every problem and sums those that become equal.
	DisableStrides bool
	// CountOneAsTen gives ten calls to a problem that has one.
	CountOneAsTen bool
	// Definition keeps single products ("gemm"), batches ("batch") or all ("both" or empty).
	Definition string
}
