// Package bench holds the benchmarks behind the figures in docs/benchmarks.md. `make bench` runs them.
package bench
