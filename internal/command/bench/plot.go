package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm/blas"
)

// curve is the results that differ only in size.
type curve struct {
	name   string
	points plotter.XYs
}

// varying names the sizes that change within some kernel, or all where none does.
func varying(results []result) (names []string) {
	all := []string{"m", "n", "k"}
	for _, name := range all {
		first := map[*blas.Routine]int64{}
		if slices.ContainsFunc(results, func(r result) bool {
			first[r.Routine] = cmp.Or(first[r.Routine], *r.Number(name))
			return first[r.Routine] != *r.Number(name)
		}) {
			names = append(names, name)
		}
	}
	if names == nil {
		return all
	}
	return names
}

// size is the geometric mean of those of the named sizes that the routine takes, or else its n.
func size(c blas.Case, names []string) (mean float64, equal bool) {
	var sizes []int64
	product := 1.0
	for _, name := range names {
		if n := *c.Number(name); n > 0 {
			sizes = append(sizes, n)
			product *= float64(n)
		}
	}
	if sizes == nil {
		return float64(c.N), true
	}
	return math.Pow(product, 1/float64(len(sizes))), len(slices.Compact(sizes)) == 1
}

// curves gives the timed results, and what their x is.
func curves(results []result) (all []curve, axis string) {
	results = slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.samples == 0 })
	names := varying(results)
	places := map[string]int{}
	axis = strings.Join(names, " = ")
	for _, r := range results {
		// A padded leading dimension grows with the size, so it does not tell curves apart.
		plain := r.Case
		plain.LD = [3]int64{}
		name := r.Kernel() + plain.Details() + ", " + r.library.Name
		if _, seen := places[name]; !seen {
			places[name] = len(all)
			all = append(all, curve{name: name})
		}
		x, equal := size(r.Case, names)
		if !equal {
			axis = "geometric mean of " + strings.Join(names, ", ")
		}
		all[places[name]].points = append(all[places[name]].points, plotter.XY{X: x, Y: r.gflops()})
	}
	return all, axis
}

// doublings marks the powers of two.
func doublings(low, high float64) (ticks []plot.Tick) {
	for x := math.Exp2(math.Ceil(math.Log2(low) - 1e-9)); x <= high*(1+1e-9); x *= 2 {
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(x, 'f', -1, 64)})
	}
	return ticks
}

func (s settings) plot(m *machine, results []result) error {
	all, axis := curves(results)
	if len(all) == 0 {
		s.log.Warnf("%s is not drawn, since no case was timed", s.Plot)
		return nil
	}
	p, legend := plot.New(), plot.NewLegend()
	p.Title.Text = strings.TrimSuffix(m.Device+": "+s.Label, ": ")
	p.X.Label.Text, p.Y.Label.Text = axis, "GFLOP/s"
	p.Add(plotter.NewGrid())
	for i, c := range all {
		slices.SortStableFunc(c.points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
		line, points, err := plotter.NewLinePoints(c.points)
		if err != nil {
			return fmt.Errorf("cannot draw %s: %w", c.name, err)
		}
		line.Color, line.Dashes = plotutil.DarkColors[i%len(plotutil.DarkColors)], plotutil.Dashes(i/len(plotutil.DarkColors))
		points.Color, points.Shape = line.Color, plotutil.Shape(i)
		p.Add(line, points)
		legend.Add(c.name, line, points)
	}
	p.Y.Min, p.Y.Max = 0, 1.05*p.Y.Max
	if p.X.Max >= 16*p.X.Min {
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(doublings)
	}
	// The legend stands beside the curves, and the picture grows to hold it.
	const margin = 4 * vg.Millimeter
	legend.Top, legend.Left, legend.Padding = true, true, vg.Millimeter
	room := legend.Rectangle(draw.Canvas{}).Size()
	canvas, err := draw.NewFormattedCanvas(18*vg.Centimeter+room.X+3*margin, min(max(12*vg.Centimeter, room.Y+4*margin), 100*vg.Centimeter),
		strings.ToLower(filepath.Ext(s.Plot))[1:])
	if err != nil {
		return err
	}
	picture := draw.New(canvas)
	picture.SetColor(p.BackgroundColor)
	picture.Fill(picture.Path())
	p.Draw(draw.Crop(picture, margin, -room.X-2*margin, margin, -margin))
	legend.Draw(draw.Crop(picture, 18*vg.Centimeter+2*margin, 0, 0, -2*margin))
	var data bytes.Buffer
	if _, err := canvas.WriteTo(&data); err != nil {
		return err
	}
	return fileio.Write(s.Plot, data.Bytes())
}
