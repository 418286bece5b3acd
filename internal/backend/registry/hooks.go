package registry

import (
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
)

// Hooks are the units of the recorder: one for each vendor library whose calls it takes.
func Hooks() []cc.Unit { return append(library.RecorderHooks(), shim.BLASHooks()) }
