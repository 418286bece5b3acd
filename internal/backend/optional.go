package backend

import (
	"context"

	"gemmtune/internal/gemm"
)

// A Backend may have any of these methods too. Stages are named as in flags.
type (
	// Checker is asked about each stage that a run will reach, before the first one starts.
	Checker interface {
		Check(ctx context.Context, stage string) error
	}
	// Dependent names what a stage depends on besides the Machine. It changes nothing.
	Dependent interface {
		Inputs(stage string) ([]Fact, error)
	}
	// Provisioner fetches what tuning needs, before the configs are written. It returns paths that must go on
	// existing for the stage to count as done. They are never deleted.
	Provisioner interface {
		Provision(context.Context) ([]string, error)
	}
	// Advisor has notes for the user on all the problems of a log, the refused ones too.
	Advisor interface {
		Advice([]gemm.Job) []string
	}
	// BandwidthMeter measures the bytes a second at which the device reads its memory.
	BandwidthMeter interface {
		Bandwidth(context.Context) (float64, error)
	}
)
