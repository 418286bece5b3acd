// Package configs holds the facts about devices and the search spaces, as YAML that is built into the program.
package configs

import _ "embed" // for the files below

// CPUInstructionSets describes the instruction sets that CPU kernels are built for.
//
//go:embed cpu/isa.yaml
var CPUInstructionSets []byte

// CPUSpace is the search space that a new CPU config starts with.
//
//go:embed cpu/space.yaml
var CPUSpace []byte

// CUDAGPUs gives the arithmetic rates of NVIDIA's GPUs.
//
//go:embed cuda/gpus.yaml
var CUDAGPUs []byte

// CUDASpace is the search space that a new CUDA config starts with.
//
//go:embed cuda/space.yaml
var CUDASpace []byte

// CPUTestKernels are the CPU kernels that verify runs.
//
//go:embed cpu/verify.yaml
var CPUTestKernels []byte

// CUDATestKernels are the CUDA kernels that verify runs.
//
//go:embed cuda/verify.yaml
var CUDATestKernels []byte

// CPULesserKernels lists the kernels of other libraries that do not use all of a CPU.
//
//go:embed cpu/blas.yaml
var CPULesserKernels []byte
