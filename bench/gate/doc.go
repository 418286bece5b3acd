// Package gate holds the benchmark of the gate: how often it catches a slower entry, and how often it blames a sound one.
package gate
