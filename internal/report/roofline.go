package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gemmtune/internal/gemm"
)

// The roofline's plotting area, in the units of its SVG, and the most problems that it shows.
const (
	roofWidth, roofHeight = 720, 320
	maxRoofPoints         = 200
)

// roofline plots each problem's GFLOP/s against its arithmetic intensity, on logarithmic axes.
type roofline struct {
	XTicks, YTicks []tick
	Roofs          []roof
	Points         []roofPoint
	// Bandwidth is in GB/s, or empty.
	Bandwidth string
}

// roof is the most that one type can reach: Points go up the memory's slope, and then along the peak.
type roof struct{ Label, Points, Y string }

// roofPoint is a problem before and after.
type roofPoint struct {
	Entry            entry
	X, Before, After string
}

// intensity is flops per byte. It counts each operand once, and C twice where it is read too.
func intensity(p gemm.Problem) float64 {
	bytes := p.Packed().Bytes()
	if p.BetaClass != gemm.BetaZero {
		bytes += p.Packed().C().Span() * float64(p.CType.Size())
	}
	return p.Flops() / bytes
}

// logAxis maps the powers of ten from low to high onto the positions from and to.
type logAxis struct{ low, high, from, to float64 }

func newLogAxis(values []float64, from, to float64) logAxis {
	const margin = 0.1
	low := math.Floor(math.Log10(slices.Min(values)) - margin)
	high := math.Ceil(math.Log10(slices.Max(values)) + margin)
	return logAxis{low, high, from, to}
}

func (a logAxis) place(x float64) string {
	return fmt.Sprintf("%.1f", a.from+(a.to-a.from)*(math.Log10(x)-a.low)/(a.high-a.low))
}

func (a logAxis) ticks() (ticks []tick) {
	const maxTicks = 8
	for power := a.low; power <= a.high; power += math.Ceil((a.high - a.low) / maxTicks) {
		x := math.Pow(10, power)
		ticks = append(ticks, tick{fmt.Sprintf("%.7g", x), a.place(x)})
	}
	return ticks
}

// Roofline is nil where no problem has a rate and a peak.
func (a analysis) Roofline() *roofline {
	entries := slices.DeleteFunc(a.verified(), func(e entry) bool {
		return e.PeakGFlops == nil || !plausible(intensity(e.Problem))
	})
	if len(entries) == 0 {
		return nil
	}
	slices.SortStableFunc(entries, byTimeTaken)
	entries = first(entries, maxRoofPoints)
	var xs, ys []float64
	peaks := map[gemm.DType]float64{}
	for _, e := range entries {
		xs = append(xs, intensity(e.Problem))
		ys = append(ys, *e.ReferenceGFlops, *e.TunedGFlops, *e.PeakGFlops)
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
	slope := a.bandwidth / 1e9
	if slope > 0 {
		r.Bandwidth = amount(slope)
	}
	for _, peak := range slices.Sorted(maps.Keys(names)) {
		r.Roofs = append(r.Roofs, newRoof(names[peak]+amount(peak), peak, slope, x, y))
	}
	for i, e := range slices.Backward(entries) { // The heaviest are drawn last, on top.
		r.Points = append(r.Points, roofPoint{e, x.place(xs[i]), y.place(*e.ReferenceGFlops), y.place(*e.TunedGFlops)})
	}
	return r
}

// newRoof is flat where slope, the bandwidth in GB/s, is unknown.
func newRoof(label string, peak, slope float64, x, y logAxis) roof {
	left, right := math.Pow(10, x.low), math.Pow(10, x.high)
	corner := left
	rate := func(float64) float64 { return peak }
	if slope > 0 {
		corner = min(max(peak/slope, left), right)
		left = min(max(left, math.Pow(10, y.low)/slope), corner)
		rate = func(intensity float64) float64 { return min(peak, slope*intensity) }
	}
	r := roof{Label: label, Y: y.place(rate(right))}
	for _, at := range []float64{left, corner, right} {
		r.Points += x.place(at) + "," + y.place(rate(at)) + " "
	}
	return r
}
