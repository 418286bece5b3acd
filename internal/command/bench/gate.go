package bench

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
)

// retries is how often a case that looks slower is timed again in new processes. Speed depends on where buffers and
// threads land, and no interval within one process knows of that.
const retries = 2

// gate is how a baseline is held against the sweep at hand.
type gate struct {
	options       compare.Options
	before, after report.Run
	// judged gives the old name of each library that is judged, by its new one.
	judged map[string]string
}

func (c conditions) run(version string) report.Run {
	r := report.Run{Backend: c.backend, Device: c.device, Reference: version}
	if c.transfer != "" {
		r.Device += " with copies from " + c.transfer + " memory"
	}
	if c.threads > 0 {
		r.Facts = []report.Fact{{Name: "threads", Value: strconv.Itoa(c.threads)}}
	}
	return r
}

// match pairs the old libraries with the new, by name or else in order, and refuses sweeps that cannot be compared.
func (b *baseline) match(s settings, m *machine) error {
	var names []string
	for _, l := range m.libraries {
		names = append(names, l.Name)
	}
	byName := !slices.ContainsFunc(b.libraries, func(old string) bool { return !slices.Contains(names, old) })
	if !byName && len(names) != len(b.libraries) {
		return fault.Input("%s has the libraries %s; give --library those or as many others, or leave it out", b.path, strings.Join(b.libraries, ", "))
	}
	b.judged = map[string]string{}
	for i, old := range b.libraries {
		if byName {
			b.judged[old] = old
		} else {
			b.judged[names[i]] = old
		}
	}
	paired := false
	for _, rows := range b.rows {
		for _, r := range rows {
			paired = paired || r.speedup.Median > 0
		}
	}
	b.options = s.Gate
	b.options.Raw = s.Gate.Raw || !paired || b.judged[names[0]] != b.libraries[0]
	if !b.options.Raw {
		delete(b.judged, names[0]) // The others are measured against it.
	}
	version := m.libraries[0].Version
	b.before = b.run(cmp.Or(b.version, version))
	b.after = conditions{m.backend, m.Device, s.transfer, m.Threads}.run(version)
	b.after.Tags = s.tags
	return compare.Alike(b.before, b.after, b.options.Raw)
}

// row states a result as the gate reads it.
func (g gate) row(r result, library string) report.Row {
	row := report.Row{Name: r.String(), Status: gemm.Skipped, Reason: strings.TrimSuffix(string(r.status)+": "+r.reason, ": ")}
	if len(g.judged) > 1 {
		row.Name += ", " + library
	}
	ratio := r.speedup
	if s := r.seconds; g.options.Raw && r.samples > 0 {
		ratio.Median, ratio.Low, ratio.High = 1, s.Median/s.High, s.Median/s.Low
	}
	switch {
	case r.status == wrong:
		row.Status = gemm.Tuned
	case r.status == passed && ratio.Median > 0:
		us := 1e6 * r.seconds.Median
		row = report.Row{Name: row.Name, Status: gemm.Tuned, Verified: true, TunedUS: us, ReferenceUS: us * ratio.Median, Speedup: ratio.Median}
		row.Calls = 1
		if !math.IsInf(ratio.High, 0) {
			row.SpeedupLow, row.SpeedupHigh = ratio.Low, ratio.High
		}
	case r.status == passed:
		row.Reason = "it has no time to compare"
	}
	return row
}

// pairs gives the old and the new row of each result that is judged. An old row that is absent has no name.
func (b *baseline) pairs(results []result) (pairs [][2]report.Row) {
	for _, r := range results {
		if name, judged := b.judged[r.library.Name]; judged {
			pair := [2]report.Row{1: b.row(r, r.library.Name)}
			if old, known := b.rows[r.Case][name]; known {
				pair[0] = b.row(old, r.library.Name)
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (b *baseline) slower(results []result) bool {
	return slices.ContainsFunc(b.pairs(results), func(p [2]report.Row) bool { return b.options.Slower(p[0], p[1]) })
}

func (b *baseline) judge(results []result, out io.Writer) error {
	before, after := b.before, b.after
	for _, p := range b.pairs(results) {
		after.Rows = append(after.Rows, p[1])
		if p[0].Name != "" {
			before.Rows = append(before.Rows, p[0])
		}
	}
	return compare.Show(before, after, b.options, out)
}
