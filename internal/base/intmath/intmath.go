// Package intmath is the arithmetic on whole numbers that tiles and kernels' parameters need.
package intmath

// CeilDiv is a over b, rounded up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp is the least multiple of unit that is not below a.
func RoundUp(a, unit int) int { return CeilDiv(a, unit) * unit }

// BoolToInt returns 1 for true and 0 for false.
func BoolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
