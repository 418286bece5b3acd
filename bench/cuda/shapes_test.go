package cuda

import (
	"embed"
	"path/filepath"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/testenv"
)

//go:embed shapes
var shapes embed.FS

// BenchmarkShapes tunes the products that Hopper's own instructions are for, and the other forms of a call.
func BenchmarkShapes(b *testing.B) {
	cudatest.NeedGPU(b)
	for _, set := range []tuning{
		{name: "f32", emulate: true},
		{name: "vocabulary"},
		{name: "fp8"},
		{name: "aligned", family: string(kernel.WGMMA)},
		{name: "activations"},
		{name: "pointers"},
	} {
		b.Run(set.name, func(b *testing.B) {
			log, err := shapes.ReadFile(filepath.Join("shapes", set.name+".log"))
			testenv.Must(b, err)
			set.run(b, log)
		})
	}
}
