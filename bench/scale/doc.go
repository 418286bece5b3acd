// Package scale holds the benchmark of gemmtune's own time and memory, on logs of few and of many problems.
package scale
