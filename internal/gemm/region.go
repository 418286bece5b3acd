package gemm

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// Sizes are m, n and k.
type Sizes [3]int64

// Sizes gives the problem's m, n and k.
func (p Problem) Sizes() Sizes { return Sizes{p.M, p.N, p.K} }

// WithSizes is the problem as a program makes it at other sizes. A batch is packed, so that its members stay apart.
func (p Problem) WithSizes(sizes Sizes) Problem {
	for i, d := range Dimensions {
		p = p.Resized(d, sizes[i])
	}
	if p.Batch > 1 {
		return p.Packed()
	}
	return p.Normal()
}

// AlignedLD is the unit of the leading dimensions at which columns fall into the same cache sets, so that a kernel
// that reads them in place can be much slower.
const AlignedLD = 256

// Bounds are a region's limits.
type Bounds struct {
	Low  Sizes `json:"low"`
	High Sizes `json:"high"`
	// NoAlignedLD leaves out leading dimensions that are multiples of AlignedLD, unless they are the centre's.
	NoAlignedLD bool `json:"no_aligned_ld,omitempty"`
	// SameAlignment leaves out the problems that are not AlignedAs the centre.
	SameAlignment bool `json:"same_alignment,omitempty"`
}

// DefaultBounds reach from half to twice each of a problem's sizes.
func DefaultBounds(p Problem) (b Bounds) {
	for i, size := range p.Sizes() {
		b.Low[i] = (size + 1) / 2
		b.High[i] = min(2*size, MaxDimension)
	}
	return b
}

// Contains reports whether each size is within its bounds.
func (b Bounds) Contains(sizes Sizes) bool {
	for i, size := range sizes {
		if size < b.Low[i] || size > b.High[i] {
			return false
		}
	}
	return true
}

// Clamp moves each size into its bounds.
func (b Bounds) Clamp(sizes Sizes) Sizes {
	for i, size := range sizes {
		sizes[i] = min(max(size, b.Low[i]), b.High[i])
	}
	return sizes
}

// String reads as in "m 500..2000, n 8, k 100..400".
func (b Bounds) String() string {
	var parts []string
	for i, d := range Dimensions {
		part := fmt.Sprint(d, " ", b.Low[i])
		if b.High[i] > b.Low[i] {
			part += fmt.Sprint("..", b.High[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// Region is the problems around one that was tuned, which one general kernel serves with any leading dimensions.
type Region struct {
	Centre Problem `json:"centre"`
	Bounds
}

// At is the centre at other sizes, or at sizes near those where the region keeps to its alignment.
func (r Region) At(sizes Sizes) Problem {
	if r.SameAlignment {
		return r.Centre.WithAlignedSizes(sizes)
	}
	return r.Centre.WithSizes(sizes)
}

// Holds reports whether the region serves a problem. A batch call may have half to twice the centre's members.
func (r Region) Holds(p Problem) bool {
	c := r.Centre
	allowed := func(ld, centres int64) bool { return !r.NoAlignedLD || ld%AlignedLD != 0 || ld == centres }
	if p.Routine.IsBatch() && (2*p.Batch < c.Batch || p.Batch > 2*c.Batch) {
		return false
	}
	return p.Kind == c.Kind && p.BetaClass == c.BetaClass && p.Epilogue == c.Epilogue && p.Options == c.Options && r.Contains(p.Sizes()) &&
		allowed(p.LDA, c.LDA) && allowed(p.LDB, c.LDB) && allowed(p.LDC, c.LDC) && (!r.SameAlignment || p.AlignedAs(c))
}

// Distance is how unlike two sets of sizes are: the sum of the octaves between them.
func (s Sizes) Distance(other Sizes) (octaves float64) {
	for i := range s {
		octaves += math.Abs(math.Log2(float64(s[i]) / float64(other[i])))
	}
	return octaves
}

// Octave is the position of a size's highest bit. A library sorts sizes into cells by their three octaves.
func Octave(size int64) int { return bits.Len64(uint64(size)) - 1 }

// CellMiddle is the middle of a cell. Of the regions that hold a call, a library takes the one nearest to that.
func CellMiddle(octaves [3]int) (middle Sizes) {
	for i, octave := range octaves {
		middle[i] = 3 << octave / 2
	}
	return middle
}
