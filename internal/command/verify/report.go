package verify

import (
	"bytes"
	_ "embed" // for the template
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"slices"
	"text/tabwriter"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/shell"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New(PageFile).Parse(pageSource))

// shownFailures is how many the terminal lists.
const shownFailures = 10

type report struct {
	Machine    backend.Machine
	Run, Cases int
	Families   []family
	Failures   []failure
}

// family is the cases of one combination of types.
type family struct {
	Name          string
	Cases, Failed int
	// Share is the largest error as a share of its bound.
	Share float64
	Plot  plot
}

type failure struct{ What, Why, Command string }

func (r Result) share() float64 {
	if r.Bound == 0 {
		return 0
	}
	return r.Error / r.Bound
}

func newReport(s suite, results []Result, cases int) report {
	r := report{Machine: s.machine, Run: len(results), Cases: cases}
	byTypes := map[string][]Result{}
	for _, x := range results {
		name := fmt.Sprintf("%s to %s", x.Job.AType, x.Job.CType)
		byTypes[name] = append(byTypes[name], x)
		if x.Failure != "" {
			r.Failures = append(r.Failures, failure{describe(x.Job), x.Failure, shell.Join(append(s.command(), "--case", x.ID)...)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byTypes)) {
		f := family{Name: name, Cases: len(byTypes[name]), Plot: newPlot(byTypes[name])}
		for _, x := range byTypes[name] {
			f.Share = max(f.Share, x.share())
			if x.Failure != "" {
				f.Failed++
			}
		}
		r.Families = append(r.Families, f)
	}
	return r
}

// Verdict is the outcome in a sentence.
func (r report) Verdict() string {
	verdict := fmt.Sprintf("All %d cases are right", r.Run)
	if len(r.Failures) > 0 {
		verdict = fmt.Sprintf("%d of %d cases FAILED", len(r.Failures), r.Run)
	}
	if r.Run < r.Cases {
		verdict += fmt.Sprintf(", and %d have yet to run; --skip goes on with them", r.Cases-r.Run)
	}
	return verdict + "."
}

func (r report) writePage(path string) error {
	var text bytes.Buffer
	if err := page.Execute(&text, r); err != nil {
		return err
	}
	return fileio.Write(path, text.Bytes())
}

func (r report) print(out io.Writer, path string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "types\tcases\tfailed\tlargest error ÷ bound")
	for _, f := range r.Families {
		fmt.Fprintf(table, "%s\t%d\t%d\t%.2f\n", f.Name, f.Cases, f.Failed, f.Share)
	}
	for _, f := range r.Failures[:min(len(r.Failures), shownFailures)] {
		fmt.Fprintf(table, "\n%s %s\n  %s\n", f.What, f.Why, f.Command)
	}
	fmt.Fprintf(table, "\nReport: %s\n%s\n", path, r.Verdict())
	return table.Flush()
}

// plot has logarithmic axes. Places are in the units of page.html's drawing.
type plot struct {
	// Points are, for each k, the case that came nearest to its bound.
	Points         []point
	Failed         []tick
	XTicks, YTicks []tick
}

type point struct {
	X, Error, Bound int
	Title           string
}

type tick struct {
	At    int
	Label string
}

func newPlot(results []Result) (p plot) {
	const left, right, top, bottom = 56, 530, 14, 230
	worst, failed := map[int64]Result{}, map[int64]bool{}
	deepest, low, high := 10.0, math.Inf(1), math.Inf(-1)
	for _, r := range results {
		k := r.Job.K
		deepest = max(deepest, float64(k))
		if r.Failure != "" {
			failed[k] = true
		} else if r.share() > worst[k].share() {
			worst[k] = r
		}
	}
	for _, r := range worst {
		low, high = min(low, math.Floor(math.Log10(r.Error))), max(high, math.Floor(math.Log10(r.Bound))+1)
	}
	x := func(k float64) int { return left + 8 + int((right-left-16)*math.Log(k)/math.Log(deepest)) }
	y := func(v float64) int { return bottom - int((bottom-top)*(math.Log10(v)-low)/(high-low)) }
	for k := 1.0; k <= deepest; k *= 10 {
		p.XTicks = append(p.XTicks, tick{x(k), fmt.Sprint(int64(k))})
	}
	for power := low; power <= high; power += math.Ceil((high - low) / 8) {
		p.YTicks = append(p.YTicks, tick{y(math.Pow(10, power)), fmt.Sprintf("1e%.0f", power)})
	}
	for _, k := range slices.Sorted(maps.Keys(worst)) {
		r := worst[k]
		p.Points = append(p.Points, point{x(float64(k)), y(r.Error), y(r.Bound), fmt.Sprintf("%s: error %.2g, bound %.2g", describe(r.Job), r.Error, r.Bound)})
	}
	for _, k := range slices.Sorted(maps.Keys(failed)) {
		p.Failed = append(p.Failed, tick{x(float64(k)), fmt.Sprint("a failure at k = ", k)})
	}
	return p
}
