// Package space forwards to package kernel, where each family has its part of the search space.
package space

import "gemmtune/internal/backend/cpu/kernel"

// Guide is kernel.Guide.
type Guide = kernel.Guide

// Machine is kernel.Machine.
type Machine = kernel.Machine

// The functions of package kernel.
var (
	Parse   = kernel.Parse
	General = kernel.General
)
