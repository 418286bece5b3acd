// Package gate holds the benchmark of the gate: how often it fails a library against itself, and what it catches.
package gate
