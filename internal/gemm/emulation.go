package gemm

import "fmt"

// EmulationErrors compare an f32 product that was built from narrower pieces with the reference's, on one kind of data.
// Each is the norm of the difference from the product in f64, as a share of that product's norm.
type EmulationErrors struct {
	Data      string  `json:"data"`
	Error     float64 `json:"error"`
	Reference float64 `json:"reference_error"`
}

// Acceptable reports whether the error is no larger than the reference's.
func (e EmulationErrors) Acceptable() bool { return e.Error <= e.Reference }

// Worse gives the one whose error is the larger share of its reference's. A zero e has none yet.
func (e EmulationErrors) Worse(other EmulationErrors) EmulationErrors {
	if e.Data == "" || other.Error*e.Reference > e.Error*other.Reference || e.Acceptable() && !other.Acceptable() {
		return other
	}
	return e
}

func (e EmulationErrors) String() string {
	return fmt.Sprintf("%.2e against the reference's %.2e, on %s data", e.Error, e.Reference, e.Data)
}
