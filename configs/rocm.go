package configs

import _ "embed"

// ROCmDevices holds the facts about AMD's GPUs.
//
//go:embed rocm/devices.yaml
var ROCmDevices []byte

// ROCmSpaces holds the search spaces that Tensile is given.
//
//go:embed rocm/spaces.yaml
var ROCmSpaces []byte

// ROCmNeeds lists what Tensile and rocblas-bench need, with the packages that provide it.
//
//go:embed rocm/needs.yaml
var ROCmNeeds []byte
