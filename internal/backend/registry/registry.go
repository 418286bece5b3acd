// Package registry picks a back end and opens it. It is the only package that knows them by name.
package registry

import (
	"context"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu"
	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/base/fault"
)

// Auto leaves the choice to Name.
const Auto = "auto"

// Name settles the back end, and says why. kept is the one that the work folder has and noted the one that
// the log names; either may be "".
func Name(ctx context.Context, asked, kept, noted string, options backend.ROCmOptions) (name, reason string, err error) {
	flag := options.Selector()
	switch {
	case flag != "" && asked != Auto && asked != "rocm":
		return "", "", fault.Input("%s belongs to the rocm back end; drop it, or drop --backend %s", flag, asked)
	case flag != "" && kept != "" && kept != "rocm":
		return "", "", fault.Input("the work folder belongs to the %s back end; use another folder for %s", kept, flag)
	case flag != "" && asked == Auto:
		return "rocm", flag + " selects it", nil
	case asked != Auto && kept != "" && asked != kept:
		return "", "", fault.Input("the work folder belongs to the %s back end; use another folder for --backend %s", kept, asked)
	case asked != Auto:
		return asked, "asked for with --backend", nil
	case kept != "":
		return kept, "the work folder keeps its back end", nil
	case noted != "":
		return noted, "the log was recorded on it", nil
	case rocm.Usable(ctx):
		return "rocm", "this machine has an AMD GPU", nil
	}
	switch usable, why := cuda.Usable(ctx); {
	case usable:
		return "cuda", "this machine has an NVIDIA GPU", nil
	case why != "":
		return "cpu", "this machine has an NVIDIA GPU, but " + why, nil
	}
	return "cpu", "the default", nil
}

// Open opens a back end by name.
func Open(ctx context.Context, name string, options backend.Options) (backend.Backend, error) {
	if flag := options.ROCm.Exclusive(); flag != "" && name != "rocm" {
		return nil, fault.Input("%s belongs to the rocm back end, and this run is on %s; name the GPU with -l, or drop %[1]s", flag, name)
	}
	switch name {
	case "cuda":
		return cuda.Open(ctx, options)
	case "cpu":
		if options.Device != "" {
			return nil, fault.Input("--device and --devices name GPUs, and this run is on the cpu back end; drop the flag, or name a GPU's back end with --backend")
		}
		return cpu.Open(ctx, options)
	case "rocm":
		return rocm.Open(ctx, options)
	}
	return nil, fault.Input("this release has no %s back end; use --backend cpu, cuda or rocm", name)
}
