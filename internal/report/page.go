package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the template
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"gemmtune/internal/gemm"
)

//go:embed page.html
var pageSource string

//go:embed page.js
var pageScript string

func (a analysis) page() ([]byte, error) {
	hash := sha256.Sum256([]byte(pageScript)) // The page lets no other script run.
	page, err := template.New(PageFile).Funcs(template.FuncMap{
		"amount": amount, "duration": duration, "ratio": ratio, "percent": percent,
		"comma": humanize.Comma, "problems": problems, "plot": newPlot,
		"key":        func(x *float64) string { return strconv.FormatFloat(orZero(x), 'g', 5, 64) },
		"script":     func() template.JS { return template.JS(pageScript) },
		"scriptHash": func() string { return "sha256-" + base64.StdEncoding.EncodeToString(hash[:]) },
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, a)
	return out.Bytes(), err
}

// plot lays out speed-ups on a logarithmic axis, where half and double are equally far from 1.
// Positions are percentages of the axis, and One is that of 1×.
type plot struct {
	Ticks []tick
	Marks []mark
	One   string
}

type tick struct{ Label, At string }

type mark struct {
	Entry        entry
	At, From, To string
	// Class is gain, loss or level.
	Class string
}

func newPlot(c comparison) plot {
	const margin, maxTicks = 0.15, 6
	entries := first(c.Entries, chartRows)
	// The axis is in powers of two, and always holds 1× and 2×.
	low, high := 0.0, 1.0
	for _, e := range entries {
		low = min(low, math.Log2(e.low()))
		high = max(high, math.Log2(e.high()))
	}
	low, high = low-margin, high+margin
	place := func(x float64) string { return fmt.Sprintf("%.2f", 100*(math.Log2(x)-low)/(high-low)) }

	p := plot{One: place(1)}
	step := math.Ceil((high - low) / maxTicks)
	for power := math.Ceil(low/step) * step; power <= high; power += step {
		x := math.Exp2(power)
		p.Ticks = append(p.Ticks, tick{fmt.Sprintf("%.4g×", x), place(x)})
	}
	for _, e := range entries {
		m := mark{Entry: e, At: place(*e.Speedup), From: place(e.low()), To: place(e.high()), Class: "level"}
		switch {
		case e.changed() && *e.Speedup < 1:
			m.Class = "loss"
		case e.changed() && e.Status == gemm.Tuned:
			m.Class = "gain"
		}
		p.Marks = append(p.Marks, m)
	}
	return p
}
