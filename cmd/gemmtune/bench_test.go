package main

import (
	"testing"

	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/base/cc"
)

// hasOpenBLAS is the script condition openblas.
func hasOpenBLAS(t *testing.T) (bool, error) {
	compiler, err := cc.Find(t.Context(), "")
	if err != nil {
		return false, err
	}
	blas, _, err := worker.FindBLAS(t.Context(), compiler, []string{"libopenblas.so.0"})
	return blas.Name != "", err
}
