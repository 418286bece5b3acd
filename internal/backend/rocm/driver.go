package rocm

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/fileio"
)

// Driver is the back end's entry in the registry.
type Driver struct{}

// Name implements backend.Driver.
func (Driver) Name() string { return "rocm" }

// Detect implements backend.Driver.
func (Driver) Detect(ctx context.Context) (usable bool, reason string) {
	// With a clock given, no tool is asked for it.
	if _, err := gpu.Pick(ctx, gpu.Request{MHz: 1}); err != nil {
		return false, ""
	}
	return true, "this machine has an AMD GPU"
}

// DefineFlags implements backend.FlagOwner.
func (Driver) DefineFlags(set *pflag.FlagSet, f backend.Flags) { flags.Define(set, f.ROCm) }

// NormalizeFlags implements backend.FlagOwner.
func (Driver) NormalizeFlags(f backend.Flags) error {
	f.ROCm.Client, f.ROCm.Method = strings.ToLower(f.ROCm.Client), strings.ToLower(f.ROCm.Method)
	return cmp.Or(f.ROCm.Check(), fileio.MakeAbsolute(f.ROCm.Paths()...))
}

// GivenFlags implements backend.FlagOwner.
func (Driver) GivenFlags(f backend.Flags) (selecting, exclusive string) {
	return f.ROCm.Selector(), f.ROCm.Exclusive()
}

// BandwidthProgram gives AMD's program that `gemmtune bandwidth` runs. Its path is "" where it is not installed.
func (Driver) BandwidthProgram() (name, path string) {
	name = "rocm-bandwidth-test"
	return name, child.Find(name)
}

// Survey implements backend.Driver.
func (Driver) Survey(ctx context.Context, _ string) (s backend.Survey, _ error) {
	detected := gpu.Detect(ctx)
	for i, g := range detected.GPUs {
		s.GPUs = append(s.GPUs, backend.GPU{Index: i, Name: cmp.Or(g.Name, "AMD GPU"), InstructionSet: g.GFX, ComputeUnits: g.CUs, MHz: g.MHz})
	}
	if len(s.GPUs) == 0 && detected.Err != nil {
		s.Missing = append(s.Missing, detected.Err.Error())
	} else if len(s.GPUs) == 0 {
		s.Missing = append(s.Missing, "an AMD GPU that rocminfo lists")
	}
	for _, program := range []string{"rocblas-gemm-tune", "hipblaslt-bench"} { // Only --method select runs these.
		if path := child.Find(program); path != "" {
			s.Found = append(s.Found, backend.Fact{Name: program, Value: path})
		}
	}
	var absent []string
	for _, program := range []string{"rocminfo", "hipcc", "python3", "cmake", "rocblas-bench"} {
		if path := child.Find(program); path != "" {
			s.Found = append(s.Found, backend.Fact{Name: program, Value: path})
		} else {
			absent = append(absent, program)
		}
	}
	if len(absent) > 0 {
		s.Missing = append(s.Missing, strings.Join(absent, ", ")+"; a run with -d checks everything, and installs what it can")
	}
	s.Ready = len(s.Missing) == 0
	return s, nil
}
