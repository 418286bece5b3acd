// Package space forwards to package kernel, where each family has its part of the search space.
package space

import "gemmtune/internal/backend/cuda/kernel"

// Guide is kernel.Guide.
type Guide = kernel.Guide

// Parse is kernel.Parse.
var Parse = kernel.Parse
