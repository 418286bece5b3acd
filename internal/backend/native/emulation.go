package native

import (
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// Inaccurate is the failure of a kernel that builds f32 from narrower pieces, and is right within the bound all the same.
const Inaccurate search.FailureKind = "was less accurate than the reference"

// CheckEmulation gives that failure, unless the errors are acceptable.
func CheckEmulation(e gemm.EmulationErrors) error {
	if e.Acceptable() {
		return nil
	}
	return &search.Failure{Kind: Inaccurate, Reason: "its error is " + e.String()}
}
