// Package gpu finds this machine's NVIDIA GPUs and CUDA libraries. It loads them in another process.
package gpu

import (
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// GPU is one device, as its driver describes it.
type GPU struct {
	Index int
	Name  string
	// Capability is 90 for compute capability 9.0.
	Capability, Processors int
	// BlockShared is the most shared memory for one block, and Shared that of a processor. These four are in bytes.
	BlockShared, Shared, L2 int
	Memory                  int64
	// Hz is the top clock, and Bandwidth the memory's bytes a second.
	Hz, Bandwidth float64
	// Bus is its PCI address, and Peers are the GPUs whose memory it can reach.
	Bus   string
	Peers []int
}

// Rates are the fused multiply-adds of one processor in one clock.
type Rates struct {
	Capability                   int
	F32, F64, Narrow, TF32, Int8 float64
}

var allRates = sync.OnceValue(func() (all []Rates) {
	if err := yaml.Unmarshal(configs.CUDAGPUs, &all); err != nil {
		panic(err) // The file is part of the program.
	}
	return all
})

// Rates are those of the GPU's capability, or of the nearest before it.
func (g GPU) Rates() Rates {
	nearest := allRates()[0]
	for _, r := range allRates() {
		if r.Capability <= g.Capability {
			nearest = r
		}
	}
	return nearest
}

// For is the rate on a kind of problem.
func (r Rates) For(k gemm.Kind) float64 {
	switch {
	case k.AType == gemm.I8 || k.AType.Float8():
		return r.Int8
	case k.AType.Size() == 2:
		return r.Narrow
	case k.AType == gemm.F64 || k.AType == gemm.C64:
		return r.F64
	case k.MathMode == gemm.MathXF32:
		return r.TF32
	}
	return r.F32
}

// Peak is the floating-point operations a second at the top clock. known is false where that is a guess.
func (g GPU) Peak(k gemm.Kind) (flops float64, known bool) {
	return 2 * g.Rates().For(k) * float64(g.Processors) * g.Hz, g.Rates().Capability == g.Capability
}

// Roofline is the seconds that arithmetic or memory, whichever is slower, needs for one call.
func (g GPU) Roofline(p gemm.Problem) float64 {
	elements := func(x gemm.Matrix) float64 { return min(x.Span(), float64(x.Rows)*float64(x.Cols)*float64(x.Batch)) }
	result := elements(p.C()) * float64(p.CType.Size())
	if p.BetaClass != gemm.BetaZero {
		result *= 2
	}
	peak, _ := g.Peak(p.Kind)
	return max(p.Flops()/peak, ((elements(p.A())+elements(p.B()))*float64(p.AType.Size())+result)/g.Bandwidth)
}

// Pick gives the GPU with an index or, failing that, the first with a part of its name. "" gives the first GPU.
func Pick(gpus []GPU, wanted string) (GPU, error) {
	wanted = strings.TrimSpace(wanted)
	index, err := strconv.Atoi(wanted)
	if err == nil && index >= 0 && index < len(gpus) {
		return gpus[index], nil
	}
	// A number such as 4090 is part of a name; one such as 1 is an index, and H100 must not pass for it.
	byName := err != nil || len(wanted) > 2
	var listed []string
	for _, g := range gpus {
		if byName && strings.Contains(strings.ToLower(g.Name), strings.ToLower(wanted)) {
			return g, nil
		}
		listed = append(listed, strconv.Itoa(g.Index)+" ("+g.Name+")")
	}
	return GPU{}, fault.Input("--device is %q; use the index or part of the name of one of these: %s", wanted, strings.Join(listed, ", "))
}
