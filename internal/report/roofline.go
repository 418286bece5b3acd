package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gemmtune/internal/gemm"
)

// The roofline's plotting area, in the units of its SVG, and the most problems that it shows.
const (
	roofWidth, roofHeight = 720, 320
	roofPoints            = 200
)

// roofline sets each problem's rate against its flops for each byte, on logarithmic axes.
type roofline struct {
	XTicks, YTicks []tick
	Roofs          []roof
	Moves          []move
	// Bandwidth is in GB/s, or empty.
	Bandwidth string
}

// roof is the most that one type can reach: Points go up the memory's slope, and then along the peak.
type roof struct{ Label, Points, Y string }

// move is a problem before and after.
type move struct {
	Entry            entry
	X, Before, After string
}

// intensity counts each operand once, and C twice where it is read too.
func intensity(p gemm.Problem) float64 {
	bytes := p.Packed().Bytes()
	if p.BetaClass != gemm.BetaZero {
		bytes += p.Packed().C().Span() * float64(p.CType.Size())
	}
	return p.Flops() / bytes
}

// logAxis spans whole powers of ten.
type logAxis struct{ low, high, from, to float64 }

func newLogAxis(values []float64, from, to float64) logAxis {
	const margin = 0.1
	return logAxis{math.Floor(math.Log10(slices.Min(values)) - margin), math.Ceil(math.Log10(slices.Max(values)) + margin), from, to}
}

func (a logAxis) place(x float64) string {
	return fmt.Sprintf("%.1f", a.from+(a.to-a.from)*(math.Log10(x)-a.low)/(a.high-a.low))
}

func (a logAxis) ticks() (ticks []tick) {
	const most = 8
	for power := a.low; power <= a.high; power += math.Ceil((a.high - a.low) / most) {
		x := math.Pow(10, power)
		ticks = append(ticks, tick{fmt.Sprintf("%.7g", x), a.place(x)})
	}
	return ticks
}

// Roofline is nil where no problem has a rate and a peak.
func (a analysis) Roofline() *roofline {
	entries := slices.DeleteFunc(slices.Concat(a.vendor.Entries, a.fallback.Entries), func(e entry) bool {
		return e.PeakGFlops == nil || !plausible(intensity(e.Problem))
	})
	if len(entries) == 0 {
		return nil
	}
	slices.SortStableFunc(entries, func(x, y entry) int { return cmp.Compare(y.spentUS(), x.spentUS()) })
	entries = first(entries, roofPoints)
	var xs, ys []float64
	peaks := map[gemm.DType]float64{}
	for _, e := range entries {
		xs, ys = append(xs, intensity(e.Problem)), append(ys, *e.ReferenceGFlops, *e.TunedGFlops, *e.PeakGFlops)
		peaks[e.AType] = max(peaks[e.AType], *e.PeakGFlops)
	}
	if a.bandwidth > 0 { // The axis goes on until every roof has reached its peak.
		xs = append(xs, slices.Max(ys)*1e9/a.bandwidth)
	}
	x, y := newLogAxis(xs, 0, roofWidth), newLogAxis(ys, roofHeight, 0)
	r := &roofline{XTicks: x.ticks(), YTicks: y.ticks()}
	names := map[float64]string{}
	for _, t := range slices.Sorted(maps.Keys(peaks)) {
		names[peaks[t]] += string(t) + " "
	}
	for _, peak := range slices.Sorted(maps.Keys(names)) {
		left, right := math.Pow(10, x.low), math.Pow(10, x.high)
		corner, rate := left, func(float64) float64 { return peak }
		if slope := a.bandwidth / 1e9; slope > 0 {
			r.Bandwidth, corner = amount(slope), min(max(peak/slope, left), right)
			left, rate = min(max(left, math.Pow(10, y.low)/slope), corner), func(at float64) float64 { return min(peak, slope*at) }
		}
		points := ""
		for _, at := range []float64{left, corner, right} {
			points += x.place(at) + "," + y.place(rate(at)) + " "
		}
		r.Roofs = append(r.Roofs, roof{names[peak] + amount(peak), points, y.place(rate(right))})
	}
	for i, e := range slices.Backward(entries) { // The heaviest are drawn last, on top.
		r.Moves = append(r.Moves, move{e, x.place(xs[i]), y.place(*e.ReferenceGFlops), y.place(*e.TunedGFlops)})
	}
	return r
}
