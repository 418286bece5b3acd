package gemm

// Status is what tuning made of a problem.
type Status string

// The statuses, as records and reports spell them.
const (
	Tuned     Status = "tuned"     // a candidate beat the reference
	Reference Status = "reference" // nothing beat the reference
	Skipped   Status = "skipped"   // the problem was not searched
)
