package rocblasbench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gemmtune/internal/backend/rocm/child"
)

// Call runs one problem of any function, given by its flags, and returns the result with a time. library is the
// folder of a tuned library, or empty for rocBLAS's own.
func (p Program) Call(ctx context.Context, device int, library string, flags []string) (Row, error) {
	c := child.Command{
		Args: slices.Concat([]string{p.Path}, flags, []string{"--device", strconv.Itoa(device)}),
		Env:  []string{"ROCBLAS_USE_HIPBLASLT=0"}, Unset: meddling,
	}
	if library != "" {
		c.Env = append(c.Env, "ROCBLAS_TENSILE_LIBPATH="+library)
	}
	output, err := c.Output(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range table(output, "us") {
		if us := row.Number("us"); us > 0 && !math.IsInf(us, 0) {
			return row, nil
		}
	}
	return nil, fmt.Errorf("%s printed no result for `%s`", name, c)
}
