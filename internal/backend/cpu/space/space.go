// Package space forwards to package kernel, where each family has its part of the search space.
package space

import "gemmtune/internal/backend/cpu/kernel"

// Guide and Machine are package kernel's.
type (
	Guide   = kernel.Guide
	Machine = kernel.Machine
)

// Parse and General are package kernel's.
var Parse, General = kernel.Parse, kernel.General
