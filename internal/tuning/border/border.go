// Package border finds how far around a tuned problem its kernel still beats the reference.
//
// It only decides which sizes to time. The caller's Probe does the timing.
package border

import (
	"math"
	"slices"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// Probe gives the kernel's speed-up on some sizes, or zero where it cannot run them. alignedLD asks for leading
// dimensions that are multiples of a large power of two. It may be asked for the same sizes again.
type Probe func(sizes gemm.Sizes, alignedLD bool) (measure.Interval, error)

// factors are how far a border may lie from the centre. A border that loses moves to the next.
var factors = []float64{2, 1.5, 1.125, 1}

// The two ends of a dimension.
const (
	low = iota
	high
)

// corner names an end of each dimension.
type corner [3]int

// halfOfCorners has every pair of ends of two dimensions once, so each operand at its largest and in both of its most
// skewed shapes. Together they take less time than the one largest corner.
var halfOfCorners = []corner{{low, low, low}, {low, high, high}, {high, low, high}, {high, high, low}}

// maxCachedElements is about what fits in a core's caches. Beyond it, larger operands are only more of the same blocks.
const maxCachedElements = 1 << 20

// end is one of the six borders.
type end struct {
	// step indexes factors. speedup is that with only this size at its border.
	step    int
	speedup float64
}

type finder struct {
	centre gemm.Sizes
	ends   [3][2]end
	probe  Probe
	// err is the first error. After one, every probe loses.
	err error
}

// Find gives the bounds within which every probe won, and false where there is no such region. switchVolumes are the
// values of m·n·k at which the reference changes kernels.
func Find(centre gemm.Sizes, switchVolumes []float64, probe Probe) (gemm.Bounds, bool, error) {
	f := finder{centre: centre, probe: probe}
	if !f.speedup(centre).Wins() {
		return gemm.Bounds{}, false, f.err
	}
	corners := slices.Clone(halfOfCorners)
	if m, n, k := float64(centre[0]), float64(centre[1]), float64(centre[2]); m*n+m*k+n*k < maxCachedElements {
		corners = append(corners, corner{high, high, high})
	}
	if slices.ContainsFunc(corners, f.losesAt) {
		f.narrow(corners)
	}
	for _, volume := range switchVolumes {
		f.checkSwitch(volume)
	}
	var b gemm.Bounds
	for d := range f.ends {
		b.Low[d], b.High[d] = f.border(d, low), f.border(d, high)
	}
	if f.err != nil {
		return b, false, f.err
	}
	aligned, err := probe(centre, true)
	b.NoAlignedLD = !aligned.Wins()
	return b, err == nil, err
}

func (f *finder) speedup(sizes gemm.Sizes) (s measure.Interval) {
	if f.err == nil {
		s, f.err = f.probe(sizes, false)
	}
	return s
}

func (f *finder) losesAt(c corner) bool { return !f.speedup(f.sizesAt(c)).Wins() }

// narrow finds each border alone, and then moves the corners in until they win, the one that gained least first.
func (f *finder) narrow(corners []corner) {
	var worst corner
	for d := range f.ends {
		f.findEnd(d, low)
		f.findEnd(d, high)
		if f.ends[d][high].speedup < f.ends[d][low].speedup {
			worst[d] = high
		}
	}
	for _, c := range slices.Insert(corners, 0, worst) {
		f.shrinkWhile(c, func() bool { return f.losesAt(c) })
	}
}

func (f *finder) border(d, side int) int64 {
	centre, factor := float64(f.centre[d]), factors[f.ends[d][side].step]
	if side == low {
		return int64(math.Ceil(centre / factor))
	}
	return min(int64(centre*factor), gemm.MaxDimension)
}

// probeSize is a border, or the odd size just inside it: whole tiles would flatter a kernel.
func (f *finder) probeSize(d, side int) int64 {
	const minOddSize = 16
	size := f.border(d, side)
	switch {
	case size == f.centre[d] || size <= minOddSize:
		return size
	case side == low:
		return size | 1
	}
	return (size - 1) | 1
}

func (f *finder) sizesAt(c corner) (sizes gemm.Sizes) {
	for d, side := range c {
		sizes[d] = f.probeSize(d, side)
	}
	return sizes
}

// findEnd moves one border in until the kernel wins there, with the other two sizes at the centre.
func (f *finder) findEnd(d, side int) {
	for e := &f.ends[d][side]; ; e.step++ {
		sizes := f.centre
		sizes[d] = f.probeSize(d, side)
		s := f.speedup(sizes)
		e.speedup = s.Median
		if s.Wins() || sizes == f.centre {
			return
		}
	}
}

// shrinkWhile moves a corner towards the centre, each time by a step of the border that gained least.
func (f *finder) shrinkWhile(c corner, tooFar func() bool) {
	for tooFar() {
		var weakest *end
		for d, side := range c {
			e := &f.ends[d][side]
			if f.border(d, side) != f.centre[d] && (weakest == nil || e.speedup < weakest.speedup) {
				weakest = e
			}
		}
		if weakest == nil {
			return
		}
		weakest.step++
		// Nearer the centre it gains more, so a border that was nearly as weak moves next.
		weakest.speedup = math.Sqrt(weakest.speedup * max(weakest.speedup, f.speedup(f.centre).Median))
	}
}

func volumeOf(s gemm.Sizes) float64 { return float64(s[0]) * float64(s[1]) * float64(s[2]) }

// checkSwitch probes both sides of a volume, on the line from the centre to a corner. Where either loses, the region
// ends before that volume.
func (f *finder) checkSwitch(volume float64) {
	centreIsBelow := volumeOf(f.centre) <= volume
	crosses := func(s gemm.Sizes) bool { return (volumeOf(s) <= volume) != centreIsBelow }
	c := corner{low, low, low}
	if centreIsBelow {
		c = corner{high, high, high}
	}
	if !crosses(f.sizesAt(c)) {
		return
	}
	const steps = 64
	before, after := f.centre, f.centre
	for step := 1; !crosses(after); step++ {
		before = after
		for d, size := range f.sizesAt(c) {
			after[d] = f.centre[d] + (size-f.centre[d])*int64(step)/steps
		}
	}
	if f.speedup(before).Wins() && f.speedup(after).Wins() {
		return
	}
	f.shrinkWhile(c, func() bool { return crosses(gemm.Sizes{f.border(0, c[0]), f.border(1, c[1]), f.border(2, c[2])}) })
}
