// Package programs times real programs with and without their tuned libraries, and holds `gemmtune try` to that clock.
package programs
