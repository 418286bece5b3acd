// Package whole is the arithmetic on whole numbers that tiles and kernels' parameters need.
package whole

// CeilDiv is a over b, rounded up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp is the least multiple of unit that is not below a.
func RoundUp(a, unit int) int { return CeilDiv(a, unit) * unit }

// Bit is a truth as C has it.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
