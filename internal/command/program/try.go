package program

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/report"
	"gemmtune/internal/report/tried"
	"gemmtune/internal/tuning/measure"
)

// The default time of a measurement is enough for the fewest pairs, within these bounds.
const (
	minTryTime = 2 * time.Minute
	maxTryTime = 30 * time.Minute
)

// Try is one run of `gemmtune try`.
type Try struct {
	Library
	Command []string
	// Metric is the flag of that name.
	Metric string
	// Time bounds each measurement. Zero is the default.
	Time  time.Duration
	Input Input
	Log   *progress.Log

	// Run sets these. output holds what the last run printed.
	metricPattern *regexp.Regexp
	output        *os.File
}

// Run measures the program with and without the library, and keeps the result in the work folder for exec and the reports.
// A bundle stays as it is, since other machines use it too.
func (t Try) Run(ctx context.Context) (report.Program, error) {
	if t.stale {
		return report.Program{}, fault.Input("there is nothing to measure while a file of the library is stale")
	}
	if t.work == "" {
		p, err := t.run(ctx)
		p.OnBundle = true
		return p, err
	}
	if err := checkWritable(t.work.Tried()); err != nil {
		return report.Program{}, err
	}
	build := tried.BuildOf(t.work)
	p, err := t.run(ctx)
	if err != nil {
		return p, err
	}
	p.GEMMShare = t.gemmShare()
	return p, tried.Write(t.work, build, p)
}

// run starts with every entry on, and turns off those that make the program slower.
func (t Try) run(ctx context.Context) (p report.Program, err error) {
	if t.metricPattern, err = ParseMetric(t.Metric); err != nil {
		return p, err
	}
	if _, err := find(t.Command[0]); err != nil {
		return p, err
	}
	if t.output, err = scratchFile(); err != nil {
		return p, err
	}
	defer t.output.Close()

	t.Log.Printf("try: running `%s` several times, with and without the library", shell.Join(t.Command...))
	counts, wall, err := t.count(ctx, nil)
	if err != nil {
		return p, err
	}
	t.Time = cmp.Or(t.Time, min(max(minTryTime, 2*(measure.MinPairs+1)*wall), maxTryTime))
	t.Log.Printf("try: a run takes %.3g s; going on until the answer is clear, for about %s at most", wall.Seconds(), t.Time.Round(time.Second))
	pairs, err := t.timePairs(ctx, nil)
	if err != nil {
		return p, err
	}
	p = t.result(pairs, nil, counts)
	// A loss needs less proof than a verdict does, since the entries that it turns off have shown no gain.
	if t.verdict(pairs, pairs.MeanSpeedup(measure.Confidence)) == report.Slower {
		return t.withoutSlowEntries(ctx, p, counts)
	}
	return p, nil
}

// scratchFile has no name, so nothing is left of it however we end.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "gemmtune-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer os.Remove(file.Name())
	return os.OpenFile(file.Name(), os.O_RDWR|os.O_APPEND, 0)
}

// tuned is the environment of the runs on the library.
func (t Try) tuned(off []string) Environment { return slices.Concat(t.untuned(), t.without(off)) }

const (
	withLibrary    = "with the library"
	withoutLibrary = "without the library"
)

// count runs the program once to count its hits. That run is not timed, so it also warms the caches.
func (t Try) count(ctx context.Context, off []string) (counts observed, wall time.Duration, err error) {
	streams, err := t.streams()
	if err != nil {
		return counts, 0, err
	}
	err = t.runCounted(ctx, t.Command, t.tuned(off), streams, func(s observed, took time.Duration) error {
		counts, wall = s, took
		return nil
	})
	if ended := new(Ended); errors.As(err, &ended) && ctx.Err() == nil {
		// A program that fails by itself must not be reported as the library's failure.
		failure := t.explain(ctx, err, "only "+withLibrary)
		_, plainFailure := t.timer(t.untuned(), withoutLibrary+" too")(ctx)
		return counts, 0, cmp.Or(plainFailure, failure)
	}
	if err := t.explain(ctx, err, withLibrary); err != nil {
		return counts, 0, err
	}
	if t.wasNotLoaded(counts) {
		t.Log.Warnf("the program did not load the library; %s", notLoaded)
	} else if hits, _ := total(counts.Entries); hits == 0 && off == nil {
		t.Log.Warnf("no call of the program hit an entry; `gemmtune exec --stats` shows what it calls")
	}
	if t.metricPattern != nil {
		_, err = t.reportedSeconds(ctx)
	}
	return counts, wall, err
}

// timePairs times the library, less some entries, against the plain program.
func (t Try) timePairs(ctx context.Context, off []string) (measure.Pairs, error) {
	enough := measure.UntilClear(t.Time)
	return measure.Compare(ctx, t.timer(t.untuned(), withoutLibrary), t.timer(t.tuned(off), withLibrary),
		func(p measure.Pairs, elapsed time.Duration) bool {
			t.Log.Stepf("try: pair %d: %.4g s without, %.4g s with", p.Len(), p.Old[p.Len()-1], p.New[p.Len()-1])
			return enough(p, elapsed)
		})
}

// result sums up such pairs. counts are those of a run with the same entries off.
func (t Try) result(pairs measure.Pairs, off []string, counts observed) report.Program {
	speedup := pairs.RunSpeedup()
	p := report.Program{Command: t.Command, Metric: t.Metric, Speedup: speedup.Median, Pairs: pairs.Len(), EntriesOff: off}
	p.PlainSeconds, p.TunedSeconds = stats.GeoMean(pairs.Old), stats.GeoMean(pairs.New)
	if !math.IsInf(speedup.High, 0) {
		p.SpeedupLow, p.SpeedupHigh = &speedup.Low, &speedup.High
	}
	p.Hits, _ = total(counts.Entries)
	p.Misses, _ = totalMisses(counts.allMisses())
	p.Verdict = t.verdict(pairs, speedup)
	return p
}

func (t Try) verdict(pairs measure.Pairs, speedup measure.Interval) string {
	gap := math.Abs(stats.GeoMean(pairs.New) - stats.GeoMean(pairs.Old))
	switch {
	case t.metricPattern == nil && gap < time.Millisecond.Seconds():
		// Loading any library takes some tenths of a millisecond, which only a trivial command would notice.
		return report.Unclear
	case speedup.Wins():
		return report.Faster
	case speedup.Loses():
		return report.Slower
	}
	return report.Unclear
}

// gemmShare is the recorded one, or else the reports' estimate.
func (t Try) gemmShare() *float64 {
	if share := t.origin().GEMMShare(); share != nil {
		return share
	}
	r, _ := report.ReadSummary(filepath.Join(t.work.Analysis(), report.SummaryFile))
	return r.GEMMShare()
}
