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

// ROCmPrerequisites lists what Tensile and rocblas-bench need, with the packages that provide it.
//
//go:embed rocm/prerequisites.yaml
var ROCmPrerequisites []byte
