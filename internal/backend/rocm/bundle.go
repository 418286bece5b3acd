package rocm

import (
	"context"
	_ "embed"
	"regexp"
	"strconv"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/gpu"
)

// deviceName matches what gpu.GPU's String gives.
var deviceName = regexp.MustCompile(`(gfx[0-9a-f]+) \([^)]*\)(?:, (\d+) CUs)?$`)

// TunedGPU implements backend.GPUMatcher.
func (Driver) TunedGPU(m backend.Machine) (model backend.GPUModel) {
	if match := deviceName.FindStringSubmatch(m.Device); match != nil {
		model.InstructionSet = match[1]
		model.ComputeUnits, _ = strconv.Atoi(match[2])
	}
	return model
}

// PresentGPUs implements backend.GPUMatcher.
func (Driver) PresentGPUs(ctx context.Context) (models []backend.GPUModel) {
	for _, g := range gpu.Detect(ctx).GPUs {
		models = append(models, backend.GPUModel{InstructionSet: g.GFX, ComputeUnits: g.CUs})
	}
	return models
}

//go:embed list_gpus.sh
var listGPUs string

// PresentGPUsScript implements backend.GPUMatcher.
func (Driver) PresentGPUsScript() string { return listGPUs }
