// Package compare sets two runs side by side, and is the gate that CI keeps on them.
//
// Raw times drift from run to run, so it compares each run's paired speed-up over the same reference. Where package gate
// has timed the two libraries against each other, it goes by that instead.
package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/tuning/measure"
)

// defaultMargin separates slower and faster from same where no gate sets a margin.
const defaultMargin = 0.97

// Options are the flags of those names. They are the type of pipeline.Settings.Gate, and so part of the released API.
type Options struct {
	// Margin is the least share of its old speed that a problem must keep. Zero is no gate.
	Margin float64
	// Raw compares times instead of speed-ups.
	Raw bool
	// Markdown and JUnit are files to write, or "".
	Markdown, JUnit string
}

// Check refuses a margin that no run could be held to.
func (o Options) Check() error {
	if !(o.Margin >= 0 && o.Margin <= 1) {
		return fault.Input("--perf-margin is %g; use the share of its speed that a problem must keep, such as 0.97", o.Margin)
	}
	return nil
}

// verdict is what became of a problem. The worst come first.
type verdict int

const (
	wrong verdict = iota
	missing
	slower
	unsure
	faster
	same
	added
	untimed
)

var verdictNames = []string{"wrong", "missing", "slower", "unsure", "faster", "same", "new", "not timed"}

func (v verdict) String() string { return verdictNames[v] }

func (v verdict) bad() bool { return v <= slower }

// pair is a problem in both runs. A run that lacks it has the zero Row.
type pair struct {
	label    string
	old, new report.Row
	verdict  verdict
	// change is the new speed over the old, between low and high. It is 0 unless both runs timed the problem.
	change, low, high float64
	// direct says that the change is from timing the two libraries in turns.
	direct bool
}

// comparison is two runs, problem by problem.
type comparison struct {
	Options
	old, new report.Run
	pairs    []pair
}

// Alike fails unless two runs were measured so that they can be compared. Their rows play no part.
func Alike(old, next report.Run, raw bool) error {
	for i, was := range old.Conditions() {
		now := next.Conditions()[i]
		switch {
		case was == now, was.Name == report.LibraryKey && raw:
		case was.Name == report.LibraryKey:
			return fault.Input("the old run was timed against %s and the new against %s, so their speed-ups cannot be compared; "+
				"--raw compares their times", was.Value, now.Value)
		case was.Name == report.TimingKey:
			const backToBack = "calls back to back"
			return fault.Input("the old run was timed with %s and the new with %s, so they cannot be compared; "+
				"`gemmtune run` on the earlier one's work folder times its winners again, with no new search",
				cmp.Or(was.Value, backToBack), cmp.Or(now.Value, backToBack))
		default:
			return fault.Input("the runs differ in %s, %s before and %s now, so they cannot be compared; measure both under the same conditions",
				was.Name, cmp.Or(was.Value, "none"), cmp.Or(now.Value, "none"))
		}
	}
	return nil
}

func newComparison(old, next report.Run, o Options) (comparison, error) {
	c := comparison{Options: o, old: old, new: next}
	if len(old.Rows) > 0 {
		if err := Alike(old, next, o.Raw); err != nil {
			return c, err
		}
	}
	c.pairs = pairUp(old, next)
	timed := 0
	for _, p := range c.pairs {
		if p.bothTimed() {
			timed++
		}
	}
	for i := range c.pairs {
		p := &c.pairs[i]
		if !o.Raw && p.bothTimed() && p.old.AgainstDefault != p.new.AgainstDefault {
			return c, fault.Input("only one of the runs timed %s against the vendor library; --raw compares their times", p.label)
		}
		if s, direct := old.Changes[p.new.Problem]; direct {
			p.change, p.low, p.high, p.direct = s.Median, s.Low, s.High, true
		}
		p.judge(cmp.Or(o.Margin, defaultMargin), o.Raw, bonferroni(timed))
	}
	slices.SortStableFunc(c.pairs, func(a, b pair) int { return cmp.Compare(a.verdict, b.verdict) })
	return c, nil
}

// pairUp matches the rows of two runs, and labels the pairs.
func pairUp(old, next report.Run) []pair {
	type key struct {
		gemm.Problem
		name string
	}
	var pairs []pair
	var problems []gemm.Problem
	index := map[key]int{}
	pairOf := func(r report.Row) *pair {
		k := key{r.Problem, r.Name}
		if _, seen := index[k]; !seen {
			index[k] = len(pairs)
			pairs = append(pairs, pair{label: r.Name})
			problems = append(problems, r.Problem)
		}
		return &pairs[index[k]]
	}
	for _, r := range next.Rows {
		pairOf(r).new = r
	}
	for _, r := range old.Rows {
		pairOf(r).old = r
	}
	for i, label := range report.Labels(problems) {
		pairs[i].label = cmp.Or(pairs[i].label, label)
	}
	return pairs
}

func (p pair) bothTimed() bool { return p.old.Verified && p.new.Verified }

// bonferroni is the factor that widens 95% intervals for a number of problems, each a chance of a false alarm.
func bonferroni(problems int) float64 {
	return max(1, math.Erfcinv(2*measure.FalseAlarmRate/float64(max(1, problems)))/math.Erfinv(measure.Confidence))
}

// Slower reports whether the gate would find a problem slower, were it the only one.
func (o Options) Slower(old, next report.Row) bool {
	p := pair{old: old, new: next}
	p.judge(o.Margin, o.Raw, 1)
	return p.verdict == slower
}

func (p *pair) judge(margin float64, raw bool, widening float64) {
	switch {
	case !p.new.Verified && (p.new.Status == gemm.Tuned || p.new.Status == gemm.Reference):
		p.verdict = wrong
	case p.bothTimed():
		if !p.direct {
			p.measure(raw, widening)
		}
		switch {
		case p.high < margin:
			p.verdict = slower
		case p.change < margin:
			p.verdict = unsure
		case p.low > 1/margin:
			p.verdict = faster
		default:
			p.verdict = same
		}
	case p.old.Verified:
		p.verdict = missing
	case p.new.Verified:
		p.verdict = added
	default:
		p.verdict = untimed
	}
}

// measure works out the change. The runs' errors are independent, so their logarithms add in quadrature.
func (p *pair) measure(raw bool, widening float64) {
	p.change = p.new.Speedup / p.old.Speedup
	if raw {
		p.change = p.old.TunedUS / p.new.TunedUS
	}
	logError := func(from, to float64) float64 {
		if from == 0 || to == 0 { // There were too few samples for an interval.
			return 0
		}
		return widening * max(0, math.Log(to/from))
	}
	p.low = p.change / math.Exp(math.Hypot(logError(p.new.SpeedupLow, p.new.Speedup), logError(p.old.Speedup, p.old.SpeedupHigh)))
	p.high = p.change * math.Exp(math.Hypot(logError(p.new.Speedup, p.new.SpeedupHigh), logError(p.old.SpeedupLow, p.old.Speedup)))
}

// why explains a verdict that its figures do not.
func (p pair) why() string {
	if p.verdict == missing && p.new.Status == "" {
		return "the new run does not have it"
	}
	if p.change == 0 && p.verdict != added {
		return cmp.Or(p.new.Reason, p.old.Reason)
	}
	return ""
}

// overall is the change in the time of the new run's calls, over the problems that both runs timed. It is 0 if there are none.
func (c comparison) overall() float64 {
	var before, after float64
	for _, p := range c.pairs {
		if p.change > 0 {
			spent := float64(p.new.Calls) * p.new.TunedUS
			before += spent * p.change
			after += spent
		}
	}
	if after == 0 {
		return 0
	}
	return before / after
}

// tally counts the verdicts that are wanted, as in "1 slower, 12 same".
func (c comparison) tally(wanted func(verdict) bool) string {
	var counts [untimed + 1]int
	for _, p := range c.pairs {
		counts[p.verdict]++
	}
	var parts []string
	for v, n := range counts {
		if n > 0 && wanted(verdict(v)) {
			parts = append(parts, fmt.Sprint(n, " ", verdict(v)))
		}
	}
	return strings.Join(parts, ", ")
}

// gate fails where there is a margin, and a problem is slower, wrong or missing.
func (c comparison) gate() error {
	if bad := c.tally(verdict.bad); c.Margin > 0 && bad != "" {
		return fault.Gate("the gate failed at a margin of %g: %s", c.Margin, bad)
	}
	return nil
}
