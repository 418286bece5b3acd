// Package cuda holds the benchmarks of `make bench-cuda`. They need an NVIDIA GPU.
package cuda
