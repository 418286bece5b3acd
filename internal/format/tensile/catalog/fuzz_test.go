package catalog

import (
	"io"
	"testing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// FuzzRead holds that any file is refused as bad input, or can be searched and printed.
func FuzzRead(f *testing.F) {
	f.Add(onGPU(equality(object{"index": 7, "speed": 9}), halfSolution))
	f.Add(onGPU(equality(object{"value": object{"type": "Single", "index": 7}}), halfSolution))
	f.Add(onGPU(object{"type": "Placeholder", "value": "TensileLibrary"}))

	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Read(save(t, dir, "TensileLibrary.dat", data))
		if err == nil {
			c.Lookup("gfx942", gemm.Problem{Kind: halfTN, M: 64, N: 32, K: 16, Batch: 4})
			err = c.Print(io.Discard, true)
		}
		if err != nil && fault.ExitStatus(err) != fault.ExitInput {
			t.Fatalf("%v is not marked as bad input", err)
		}
	})
}
